use std::path::PathBuf;

/// Why a model could not be trained.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TrainError {
    /// A file or folder of the training data is missing or unusable.
    #[error("{}: {cause}", path.display())]
    Data {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A label table could not be read.
    #[error(transparent)]
    Labels(#[from] crate::data::labels::LabelError),
    /// A folder of characters could not be read.
    #[error(transparent)]
    Characters(#[from] crate::data::characters::CharactersError),
    /// A checkpoint could not be loaded or saved.
    #[error(transparent)]
    Checkpoint(#[from] bp_core::file::FileError),
    /// There is nothing to learn from.
    #[error("no labelled plate was found in the photos")]
    NoPlates,
    /// The loss stopped being a number.
    #[error("training the {stage} diverged after {samples} samples")]
    Diverged {
        /// The stage in training.
        stage: &'static str,
        /// Samples seen by then.
        samples: usize,
    },
    /// The samples do not suit the alphabet of one of the classic reader's nets.
    #[error("the {net} net {cause}")]
    Alphabet {
        /// The net.
        net: &'static str,
        /// What is wrong.
        cause: String,
    },
    /// A net does not fit its samples.
    #[error(transparent)]
    Net(#[from] bp_core::Error),
    /// A net does not fit its stage.
    #[error(transparent)]
    Model(#[from] plate_pipeline::ModelError),
}

impl TrainError {
    pub(crate) fn data(path: impl Into<PathBuf>, cause: impl ToString) -> Self {
        Self::Data { path: path.into(), cause: cause.to_string() }
    }
}
