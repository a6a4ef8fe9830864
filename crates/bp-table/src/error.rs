/// Why a table could not be read, learnt or answered.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A fault in the table. It names the file, and the line and column where there is one.
    #[error(transparent)]
    Sheet(#[from] sheet::Error),
    /// A back-propagation net could not be trained or run.
    #[error(transparent)]
    Backprop(#[from] bp_core::Error),
    /// Another net could not be fitted or run.
    #[error(transparent)]
    Classic(#[from] classic_nets::Error),
    /// The net cannot do what was asked.
    #[error("{0}")]
    Unsupported(&'static str),
    /// The net is over one of its limits.
    #[error("the net is over the limit of {limit} {what}; give it fewer units or columns")]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// The most that a net may have.
        limit: usize,
    },
    /// The system would not give the memory that the work needs.
    #[error("there is too little memory for this {what}: it needs at least {} MiB more", bytes >> 20)]
    Memory {
        /// What needs it.
        what: &'static str,
        /// The amount that was refused.
        bytes: usize,
    },
    /// The part of a model that only resuming needs could not be encoded or decoded.
    #[error("cannot use the model's training state")]
    TrainingState(#[from] bp_core::file::FormatError),
    /// The results could not be written.
    #[error("cannot write the results")]
    Write(#[from] std::io::Error),
}
