//! Which vector instructions the kernels use.

use std::sync::LazyLock;

pub use fearless_simd::Level;

/// The environment variable that holds every kernel to one of the [`available`] levels.
pub const LEVEL_VARIABLE: &str = "BP_SIMD";

/// A vector [`Level`] that this CPU runs, perhaps extended by a byte dot product that only the
/// kernel of [`Quantised`](crate::Quantised) nets uses.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet {
    name: &'static str,
    level: Level,
    is_extended: bool,
}

impl InstructionSet {
    /// Those that this CPU runs, fastest first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let sets = [
            best.as_avx512().map(|token| Self::plain("avx512", Level::Avx512(token))),
            #[cfg(target_arch = "x86_64")]
            (best.as_avx2().filter(|_| is_x86_feature_detected!("avxvnni")))
                .map(|token| Self::extended("avx-vnni", Level::Avx2(token))),
            best.as_avx2().map(|token| Self::plain("avx2", Level::Avx2(token))),
            best.as_sse4_2().map(|token| Self::plain("sse4.2", Level::Sse4_2(token))),
            Some(Self::plain("baseline", Level::baseline())),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let sets = [
            #[cfg(target_arch = "aarch64")]
            std::arch::is_aarch64_feature_detected!("dotprod")
                .then_some(Self::extended("dotprod", best)),
            Some(Self::plain("baseline", best)),
        ];
        sets.into_iter().flatten().collect()
    }

    /// The one in use: the one that [`LEVEL_VARIABLE`] names if this CPU has it, or else the fastest.
    #[inline]
    pub fn current() -> Self {
        static CURRENT: LazyLock<InstructionSet> = LazyLock::new(|| {
            let wanted = std::env::var(LEVEL_VARIABLE).unwrap_or_default();
            let sets = InstructionSet::available();
            *sets.iter().find(|set| wanted.eq_ignore_ascii_case(set.name)).unwrap_or(&sets[0])
        });
        *CURRENT
    }

    /// Its name, as [`LEVEL_VARIABLE`] takes it.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The level that all other vector code runs at.
    #[inline]
    pub fn level(self) -> Level {
        self.level
    }

    /// Whether it adds AVX-VNNI to AVX2, or `sdot` to NEON.
    pub fn is_extended(self) -> bool {
        self.is_extended
    }

    pub(crate) fn plain(name: &'static str, level: Level) -> Self {
        Self { name, level, is_extended: false }
    }

    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    fn extended(name: &'static str, level: Level) -> Self {
        Self { name, level, is_extended: true }
    }
}

/// The name and the level of each [`InstructionSet`] that this CPU runs, fastest first.
pub fn available() -> Vec<(&'static str, Level)> {
    InstructionSet::available().into_iter().map(|set| (set.name, set.level)).collect()
}

/// The level of the [current](InstructionSet::current) instruction set.
#[inline]
pub fn level() -> Level {
    InstructionSet::current().level
}
