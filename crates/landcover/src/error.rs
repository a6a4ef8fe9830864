use std::io;
use std::path::PathBuf;

use crate::MAX_UNITS;

/// Why a model could not be trained, or a scene mapped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A raster file cannot be used.
    #[error("{}: {cause}", path.display())]
    Raster {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: RasterError,
    },
    /// The list of raster files is empty.
    #[error("a scene needs at least one raster file")]
    NoRasters,
    /// The file of labels cannot be used.
    #[error(transparent)]
    Sheet(#[from] sheet::Error),
    /// The labels do not make a task, or do not suit the model.
    #[error("{0}")]
    Labels(String),
    /// A pixel was asked for that the scene does not have.
    #[error(
        "pixel ({x}, {y}) is outside the picture, which is {width} wide and {height} high; \
         x is the column and y the row, counted from 0 at the upper left"
    )]
    Outside {
        /// The column.
        x: usize,
        /// The row.
        y: usize,
        /// The scene's columns.
        width: usize,
        /// The scene's rows.
        height: usize,
    },
    /// The scene has other bands than the model.
    #[error("the model takes {expected} bands, but the scene has {found}")]
    Bands {
        /// The model's bands.
        expected: usize,
        /// The scene's bands.
        found: usize,
    },
    /// The scene is in other units than the model.
    #[error(
        "the scene's values are {} times {} than those that the model learned from; give it the \
         same units, or declare the value that fills it as no-data",
        ratio.max(ratio.recip()).round(), if *ratio > 1.0 { "larger" } else { "smaller" }
    )]
    Units {
        /// The size of the scene's values over that of the model's.
        ratio: f32,
    },
    /// The map could not be written.
    #[error("{} was not written: {cause}", path.display())]
    Output {
        /// The map's file.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// The net is over [`MAX_UNITS`].
    #[error("the net is over the limit of {MAX_UNITS} hidden units")]
    NetTooLarge,
    /// The net could not be built or trained.
    #[error(transparent)]
    Net(#[from] bp_core::Error),
}

/// What is wrong with a raster file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RasterError {
    /// The file could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is of no known format.
    #[error("not a TIFF, PNG, JPEG, BMP, GIF or WebP picture")]
    NotARaster,
    /// The file was cut short or altered.
    #[error("the picture is damaged: {0}")]
    Damaged(String),
    /// The file uses a feature that is not read.
    #[error("the picture has {0}, which is not supported; convert it with gdal_translate")]
    Unsupported(String),
    /// The file is past a limit.
    #[error("the scene is over the limit of {0}")]
    TooLarge(&'static str),
    /// The file has another size than an earlier one.
    #[error(
        "it is {} x {} pixels, but {} is {} x {}; all bands must have one size",
        size[0], size[1], other.display(), other_size[0], other_size[1]
    )]
    UnequalSize {
        /// This file's width and height.
        size: [usize; 2],
        /// The earlier file.
        other: PathBuf,
        /// Its width and height.
        other_size: [usize; 2],
    },
    /// The file is georeferenced to another place than this earlier one.
    #[error("it covers other ground than {}; all bands must be on one grid", .0.display())]
    Elsewhere(PathBuf),
}

impl From<tiff::TiffError> for RasterError {
    fn from(error: tiff::TiffError) -> Self {
        match error {
            tiff::TiffError::IoError(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => {
                Self::Damaged("it is cut short".into())
            }
            tiff::TiffError::UnsupportedError(what) => {
                Self::Unsupported(format!("a feature ({what})"))
            }
            tiff::TiffError::LimitsExceeded => Self::TooLarge("256 MiB for a tag's values"),
            other => Self::Damaged(other.to_string()),
        }
    }
}

impl From<image::ImageError> for RasterError {
    fn from(error: image::ImageError) -> Self {
        match error {
            image::ImageError::Unsupported(_) => Self::NotARaster,
            other => Self::Damaged(other.to_string()),
        }
    }
}
