use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use bp_core::Network;
use bp_core::file::{kind, load_with};
use bp_table::{
    Clusters, DenseNet, Field, ForecastModel, ModelFile, NetOutline, SeriesModel, TableModel, Unit,
    short,
};
use serde_json::{Value, json};

use crate::report::printable;

/// More weights than this would push the rest off the screen.
const WEIGHTS_SHOWN_UNASKED: usize = 2000;

/// Print a model: its columns, its nets and their weights
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  bp show iris.bp\n  bp show iris.bp --json")]
pub struct Args {
    /// A model from any subcommand
    model: PathBuf,
    /// Print the weights, even if there are over 2,000
    #[arg(long)]
    weights: bool,
    /// Print one JSON object, with every weight
    #[arg(long)]
    json: bool,
}

enum Model {
    Table(TableModel),
    /// Any other kind, which is short enough to show as JSON.
    Other(Value),
}

pub fn run(args: Args) -> Result<()> {
    let model = load_with(&args.model, |bytes| {
        Ok(Model::Other(match kind(bytes)? {
            Clusters::KIND => clusters(&Clusters::from_bytes(bytes)?),
            SeriesModel::KIND => forecaster(&SeriesModel::from_bytes(bytes)?.into()),
            ForecastModel::KIND => forecaster(&ForecastModel::from_bytes(bytes)?),
            landcover::Model::KIND => land(&landcover::Model::from_bytes(bytes)?),
            _ => return TableModel::from_bytes(bytes).map(Model::Table),
        }))
    })?;
    let mut out = BufWriter::new(io::stdout().lock());
    match model {
        Model::Table(model) if args.json => writeln!(out, "{}", table(&model))?,
        Model::Table(model) => write_table(&mut out, &model, args.weights)?,
        Model::Other(value) if args.json => writeln!(out, "{value}")?,
        Model::Other(value) => writeln!(out, "{value:#}")?,
    }
    Ok(out.flush()?)
}

fn write_table(out: &mut impl Write, model: &TableModel, all_weights: bool) -> io::Result<()> {
    writeln!(out, "Inputs")?;
    model.schema().inputs.iter().try_for_each(|input| write_field(out, input))?;
    for (targets, outline) in model.outline() {
        writeln!(out, "\nTarget")?;
        targets.iter().try_for_each(|target| write_field(out, target))?;
        let nets = match outline {
            NetOutline::Dense(nets) => nets,
            NetOutline::Classic { kind, parts } => {
                writeln!(out, "\nNet: {kind}\n{parts}")?;
                continue;
            }
        };
        let count = nets.iter().map(|net| net.network.parameter_count()).sum::<usize>();
        let shows_weights = all_weights || count <= WEIGHTS_SHOWN_UNASKED;
        writeln!(out)?;
        for (number, net) in (1..).zip(&nets) {
            let activations = Vec::from_iter(net.network.layers().map(|layer| layer.activation));
            writeln!(
                out,
                "Net {number}: {}, {activations:?}, share {:.3}",
                net.sizes(),
                net.share
            )?;
            if shows_weights {
                write_weights(out, net)?;
            }
        }
        let hint = if shows_weights { "" } else { "; --weights prints them" };
        writeln!(out, "{count} weights and biases{hint}")?;
    }
    Ok(())
}

fn write_field(out: &mut impl Write, field: &Field) -> io::Result<()> {
    write!(out, "  {}: ", printable(field.name()))?;
    let Some([centre, spread]) = field.scaling() else {
        return writeln!(
            out,
            "one of {}",
            printable(&field.labels().unwrap_or_default().join(", "))
        );
    };
    write!(out, "a number")?;
    if let Unit::Sign(sign) = field.unit() {
        write!(out, " written with {sign}")?;
    }
    if let Some([low, high]) = field.range() {
        write!(out, " from {} to {}", short(low), short(high))?;
    }
    writeln!(out, ", scaled as (x - {centre}) / {spread}")
}

/// For each layer, a line for each of its inputs and one for its biases, with a column for each unit.
fn write_weights(out: &mut impl Write, net: &DenseNet) -> io::Result<()> {
    for layer in 0..net.network.layers().len() {
        writeln!(out, "  Layer {}", layer + 1)?;
        let source = |place: usize| match net.inputs.get(place).filter(|_| layer == 0) {
            None => format!("unit {}", place + 1),
            Some(input) => match (printable(&input.name), input.limit) {
                (name, Some(limit)) => {
                    format!("({name} - {}) * {} within ±{limit}", input.centre, input.slope)
                }
                (name, None) if input.slope == 1.0 => name,
                (name, None) => format!("{name} * {}", input.slope),
            },
        };
        let weights = net.network.weights(layer);
        let rows =
            weights.outer_iter().enumerate().map(|(place, row)| (source(place), row.to_vec()));
        for (name, row) in rows.chain([("bias".into(), net.network.biases(layer).to_vec())]) {
            row.iter().try_for_each(|weight| write!(out, " {weight:11.6}"))?;
            writeln!(out, "  {name}")?;
        }
    }
    for (number, [centre, spread]) in (1..).zip(&net.outputs) {
        writeln!(out, "  Scaled target {number} is output {number} * {spread} + {centre}")?;
    }
    Ok(())
}

fn table(model: &TableModel) -> Value {
    let scale = |[centre, spread]: &[f32; 2]| json!({ "centre": centre, "spread": spread });
    let dense = |net: &DenseNet| {
        let outputs = Value::from_iter(net.outputs.iter().map(scale));
        json!({ "share": net.share, "inputs": net.inputs, "layers": layers(net.network), "outputs": outputs })
    };
    let head = |(targets, outline): (&[Field], NetOutline)| match outline {
        NetOutline::Dense(nets) => {
            json!({ "targets": fields(targets), "kind": "mlp", "nets": Value::from_iter(nets.iter().map(dense)) })
        }
        NetOutline::Classic { kind, parts } => {
            json!({ "targets": fields(targets), "kind": kind, "nets": [parts] })
        }
    };
    let heads = Value::from_iter(model.outline().into_iter().map(head));
    json!({ "kind": TableModel::KIND, "inputs": fields(&model.schema().inputs), "heads": heads })
}

fn fields(fields: &[Field]) -> Value {
    Value::from_iter(fields.iter().map(|field| match field.scaling() {
        Some([centre, spread]) => json!({ "name": field.name(), "centre": centre, "spread": spread, "range": field.range() }),
        None => json!({ "name": field.name(), "labels": field.labels() }),
    }))
}

fn layers(network: &Network) -> Value {
    Value::from_iter(network.layers().enumerate().map(|(index, layer)| {
        json!({
            "activation": format!("{:?}", layer.activation).to_lowercase(),
            "weights": Vec::from_iter(network.weights(index).outer_iter().map(|row| row.to_vec())),
            "biases": network.biases(index).to_vec(),
        })
    }))
}

fn clusters(model: &Clusters) -> Value {
    json!({ "kind": Clusters::KIND, "inputs": fields(&model.schema().inputs), "clusters": model.count() })
}

fn forecaster(model: &ForecastModel) -> Value {
    json!({
        "kind": ForecastModel::KIND,
        "column": model.column(),
        "seasons": model.seasons(),
        "logarithmic": model.is_logarithmic(),
        "effects": model.effects(),
    })
}

fn land(model: &landcover::Model) -> Value {
    let classes = Vec::from_iter(model.classes().iter().map(|class| &class.name));
    json!({ "kind": landcover::Model::KIND, "classes": classes, "layers": layers(model.network()) })
}
