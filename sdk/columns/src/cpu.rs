//! Code for the processor at hand, chosen as the program runs.
//!
//! With `PENSTOCK_PORTABLE` set in the environment, only the portable code runs. The tests compare the two.

/// Proof that the processor has AVX2, and the instructions for bits that came with it.
#[derive(Clone, Copy)]
pub struct Avx2(Proof);

#[cfg(target_arch = "x86_64")]
type Proof = ();
#[cfg(not(target_arch = "x86_64"))]
type Proof = std::convert::Infallible;

/// Runs `work`, compiled a second time for processors with [`Avx2`]. That reaches only code that is inlined into it, so
/// mark the closure and its loops `#[inline(always)]`.
#[inline(always)]
pub fn tuned<R>(work: impl FnOnce(Option<Avx2>) -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if *x86::HAS_AVX2 {
        #[allow(unsafe_code)]
        // SAFETY: the processor has every feature that the function is compiled for.
        return unsafe { x86::with_avx2(work) };
    }
    work(None)
}

/// Starts to fetch a value that will soon be needed into the cache.
#[inline(always)]
pub fn prefetch<T>(_value: &T) {
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    // SAFETY: every x86-64 has the instruction, and it reads nothing.
    unsafe {
        std::arch::x86_64::_mm_prefetch(std::ptr::from_ref(_value).cast(), std::arch::x86_64::_MM_HINT_T0);
    }
}

impl Avx2 {
    /// A bit for each byte that is `wanted`.
    #[inline(always)]
    pub fn find(self, bytes: &[u8; 64], wanted: u8) -> u64 {
        #[cfg(target_arch = "x86_64")]
        #[allow(unsafe_code)]
        // SAFETY: only `with_avx2` makes an `Avx2`.
        return unsafe { x86::find(bytes, wanted) };
        #[cfg(not(target_arch = "x86_64"))]
        match (self.0, bytes, wanted) {}
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{__m256i, _mm256_cmpeq_epi8, _mm256_movemask_epi8, _mm256_set1_epi8};
    use std::sync::LazyLock;

    use super::Avx2;

    pub static HAS_AVX2: LazyLock<bool> = LazyLock::new(|| {
        std::env::var_os("PENSTOCK_PORTABLE").is_none()
            && is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt")
    });

    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
    pub fn with_avx2<R>(work: impl FnOnce(Option<Avx2>) -> R) -> R {
        work(Some(Avx2(())))
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn find(bytes: &[u8; 64], wanted: u8) -> u64 {
        let ([low, high], wanted) = (bytemuck::cast::<_, [__m256i; 2]>(*bytes), _mm256_set1_epi8(wanted as i8));
        let low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted)) as u32;
        let high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted)) as u32;
        u64::from(low) | u64::from(high) << 32
    }
}
