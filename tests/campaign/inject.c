/* Preloaded into the command, this makes a fault strike at a chosen call into the system.
 *
 * FAULT=KIND:N strikes at the Nth call that KIND counts:
 *   kill, cancel   any below: SIGKILL, or SIGTERM
 *   disk           a write to a file, which takes half; from then on there is no space
 *   drop           a use of a TCP socket: the connection ends
 * FAULT_COUNTS names a file that gets the three counts when the process ends. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static char kind[8];
static long chosen;
static atomic_long calls, writes, exchanges;

__attribute__((constructor)) static void start(void) {
    const char *fault = getenv("FAULT");
    if (fault) sscanf(fault, "%7[a-z]:%ld", kind, &chosen);
}

__attribute__((destructor)) static void finish(void) {
    const char *path = getenv("FAULT_COUNTS");
    FILE *file = path ? fopen(path, "w") : NULL;
    if (!file) return;
    fprintf(file, "%ld %ld %ld", calls, writes, exchanges);
    fclose(file);
}

static void step(void) {
    if (++calls != chosen) return;
    if (!strcmp(kind, "kill")) kill(getpid(), SIGKILL);
    if (!strcmp(kind, "cancel")) kill(getpid(), SIGTERM);
}

static void exchange(int descriptor) {
    int domain = 0, earlier = errno;
    socklen_t size = sizeof domain;
    if (!getsockopt(descriptor, SOL_SOCKET, SO_DOMAIN, &domain, &size) && domain == AF_INET) {
        step();
        if (++exchanges == chosen && !strcmp(kind, "drop")) shutdown(descriptor, SHUT_RDWR);
    }
    errno = earlier;
}

/* wasmtime keeps a guest's first memory in such a file. */
static int is_in_memory(int descriptor) {
    char link[32], target[8] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, target, 7) == 7 && !strcmp(target, "/memfd:");
}

/* Zero if the write must fail. It may halve `size`. */
static int has_space(int descriptor, size_t *size) {
    struct stat status;
    if (descriptor <= STDERR_FILENO || fstat(descriptor, &status)) return 1;
    if (S_ISSOCK(status.st_mode)) exchange(descriptor);
    if (!S_ISREG(status.st_mode) || is_in_memory(descriptor)) return 1;
    step();
    long number = ++writes;
    if (strcmp(kind, "disk") || number < chosen) return 1;
    if (number == chosen && *size > 1) return (*size /= 2) > 0;
    errno = ENOSPC;
    return 0;
}

ssize_t write(int descriptor, const void *bytes, size_t size) {
    return has_space(descriptor, &size) ? REAL(write)(descriptor, bytes, size) : -1;
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset) {
    return has_space(descriptor, &size) ? REAL(pwrite64)(descriptor, bytes, size, offset) : -1;
}

ssize_t writev(int descriptor, const struct iovec *parts, int count) {
    size_t whole = 0;
    return has_space(descriptor, &whole) ? REAL(writev)(descriptor, parts, count) : -1;
}

ssize_t send(int descriptor, const void *bytes, size_t size, int flags) {
    exchange(descriptor);
    return REAL(send)(descriptor, bytes, size, flags);
}

ssize_t recv(int descriptor, void *bytes, size_t size, int flags) {
    exchange(descriptor);
    return REAL(recv)(descriptor, bytes, size, flags);
}

int fsync(int descriptor) {
    step();
    return REAL(fsync)(descriptor);
}

int fdatasync(int descriptor) {
    step();
    return REAL(fdatasync)(descriptor);
}

int rename(const char *from, const char *to) {
    step();
    return REAL(rename)(from, to);
}

int unlink(const char *path) {
    step();
    return REAL(unlink)(path);
}
