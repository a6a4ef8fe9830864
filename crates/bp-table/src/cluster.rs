//! Groups the rows of a table with a self-organising map or adaptive resonance.

use std::io::Write;

use bp_core::ModelFile;
use bp_core::ndarray::{Array2, ArrayView2};
use classic_nets::{Art, ArtKind, ArtSettings, Som, SomSettings};
use sheet::Sheet;

use crate::limits::check_weights;
use crate::map::Map;
use crate::schema::width;
use crate::{Dataset, Error, Remarks, Schema, Unknown, batches};

/// The kind of net that finds the clusters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClusterMethod {
    /// A self-organising map, whose units are the clusters.
    Som(SomSettings),
    /// ART-1 or fuzzy ART, which make as many clusters as the vigilance needs.
    Art(ArtSettings),
}

/// Puts the rows of any table that has the input columns into clusters.
#[derive(Clone, Debug, PartialEq)]
pub struct Clusters {
    pub(crate) schema: Schema,
    pub(crate) net: ClusterNet,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ClusterNet {
    Som(Som),
    Art(Art),
}

impl Clusters {
    /// Learns from the inputs alone. A target only labels the [`Self::map`].
    pub fn fit(data: &Dataset, method: &ClusterMethod) -> Result<Self, Error> {
        let is_binary = || data.inputs.iter().all(|&value| value == 0.0 || value == 1.0);
        let net = match method {
            ClusterMethod::Som(settings) => {
                let units = settings.units(data.rows())?;
                check_weights(units * data.inputs.ncols())?;
                ClusterNet::Som(Som::fit(data.inputs.view(), settings)?)
            }
            ClusterMethod::Art(settings) if settings.kind == ArtKind::Binary && !is_binary() => {
                return Err(Error::Unsupported(
                    "ART-1 takes only text columns and columns of two values; fuzzy ART takes any",
                ));
            }
            ClusterMethod::Art(settings) => {
                ClusterNet::Art(Art::fit(data.inputs.view(), settings)?)
            }
        };
        Ok(Self {
            schema: Schema {
                inputs: data.schema.inputs.clone(),
                targets: Vec::new(),
                weight: None,
            },
            net,
        })
    }

    /// Has an ART net learn more rows, from [`Dataset::read_as`]. Its clusters keep their numbers.
    pub fn learn(&mut self, data: &Dataset) -> Result<(), Error> {
        match &mut self.net {
            ClusterNet::Art(net) => Ok(net.learn(data.inputs.view())?),
            ClusterNet::Som(_) => Err(Error::Unsupported("only an ART net can learn more rows")),
        }
    }

    /// The columns that the net reads.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The number of clusters.
    pub fn count(&self) -> usize {
        match &self.net {
            ClusterNet::Som(net) => net.grid().iter().product(),
            ClusterNet::Art(net) => net.categories(),
        }
    }

    /// Streams a table, and writes CSV: the columns `keep`, then `cluster`, counted from 1.
    ///
    /// A map adds the unit's `row` and `column`. ART leaves the cell empty for a row unlike all its clusters.
    pub fn write_predictions(
        &self,
        sheet: Sheet,
        keep: &[String],
        out: impl Write,
    ) -> Result<Vec<Unknown>, Error> {
        Ok(self.write_answers(sheet, keep, out)?.unknown)
    }

    /// [`Self::write_predictions`] that tells all that was unusual in the rows.
    pub fn write_answers(
        &self,
        sheet: Sheet,
        keep: &[String],
        out: impl Write,
    ) -> Result<Remarks, Error> {
        let names: &[&str] = match self.net {
            ClusterNet::Som(_) => &["cluster", "row", "column"],
            ClusterNet::Art(_) => &["cluster"],
        };
        let names = names.iter().map(|&name| name.into()).collect();
        batches::write_csv(sheet, &self.schema.inputs, (keep, names), out, |batch, cells| {
            let cell =
                |index: Option<usize>| index.map_or(String::new(), |index| (index + 1).to_string());
            cells.extend(self.answers(batch.inputs)?.into_iter().map(cell));
            Ok(())
        })
    }

    /// A picture of a self-organising map with the rows of `data` on it, as SVG.
    pub fn map(&self, data: &Dataset) -> Result<String, Error> {
        match &self.net {
            ClusterNet::Som(net) => Ok(Map::new(net, data)?.to_string()),
            ClusterNet::Art(_) => {
                Err(Error::Unsupported("only a self-organising map has a picture"))
            }
        }
    }

    fn answers(&self, inputs: ArrayView2<f32>) -> Result<Vec<Option<usize>>, Error> {
        Ok(match &self.net {
            ClusterNet::Som(net) => {
                let with_place = |unit| [unit].into_iter().chain(net.place(unit)).map(Some);
                net.predict(inputs)?.into_iter().flat_map(with_place).collect()
            }
            ClusterNet::Art(net) => net.predict(inputs)?,
        })
    }
}

impl Clusters {
    /// Says what is wrong with a model that was just decoded.
    pub(crate) fn check(&self) -> Result<(), String> {
        match &self.net {
            ClusterNet::Som(net) => net.validate()?,
            ClusterNet::Art(net) => net.validate()?,
        }
        let row = Array2::zeros((1, width(&self.schema.inputs)));
        let is_valid = self.schema.is_valid() && self.answers(row.view()).is_ok();
        if is_valid { Ok(()) } else { Err("its net does not fit its columns".into()) }
    }
}
