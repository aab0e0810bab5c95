"""An exception that nothing caught, as an error that says where it came from."""

from traceback import walk_tb

from penstock import Error

# componentize-py numbers the folders of its path: the author's, the dependencies' and then this SDK's.
OWN, PACKAGES = "/0/", "/1/"
MOST_FRAMES = 4


def explain(exception: BaseException) -> Error:
    if isinstance(exception, Error):
        return exception
    places = [
        f"{'src/' * code.co_filename.startswith(OWN)}{code.co_filename[len(OWN) :]}:{line} in {code.co_name}"
        for frame, line in walk_tb(exception.__traceback__)
        if (code := frame.f_code).co_filename.startswith((OWN, PACKAGES))
    ][::-1]
    own = [place for place in dict.fromkeys(places) if place != places[0] and place.startswith("src/")]
    where = f" (at {', from '.join([places[0], *own][:MOST_FRAMES])})" if places else ""
    what = f"{type(exception).__name__}: {exception}".removesuffix(": ")
    return Error("plugin.exception", f"the plugin raised {what}{where}", help=_help(exception))


def _help(exception: BaseException) -> str:
    if isinstance(exception, ImportError):
        return "its author should list the package under `dependencies`; C extensions cannot run in the sandbox"
    if isinstance(exception, FileNotFoundError | PermissionError):
        return "the sandbox has no files or network of its own: a plugin uses `self.host.open` and `self.host.http`"
    return "this is a fault in the plugin; report it to its author"
