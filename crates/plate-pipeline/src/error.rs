/// The parts of a model do not fit one another.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// A net does not fit the stage that it was given to.
    #[error("the {0} has the wrong inputs, outputs or layers")]
    Net(&'static str),
    /// A layout or a form cannot be read.
    #[error("invalid layout: {0}")]
    Layout(&'static str),
}
