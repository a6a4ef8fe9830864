//! Model files. Those in `tests/fixtures` are of format version 1, and every release must open them.

use std::io::{self, Write};

use bp_core::file::{self, FormatError};
use bp_core::*;

use crate::{XOR_LABELS, train, xor_inputs};

const MODEL: &[u8] = include_bytes!("../fixtures/xor-v1.model");
const CHECKPOINT: &[u8] = include_bytes!("../fixtures/xor-v1.checkpoint");
/// A convolution with batch norm and a dense layer, for inputs like [`PICTURE`].
const NETWORK: &[u8] = include_bytes!("../fixtures/network-v1.model");
/// The same net in 8 bits.
const QUANTISED: &[u8] = include_bytes!("../fixtures/quantised-v1.model");
const PICTURE: [f32; 4] = [1.0, -2.0, 3.0, 0.5];

#[test]
fn version_1_files_open() {
    let inputs = xor_inputs();
    assert_eq!(Model::from_bytes(MODEL).unwrap().classify(inputs.view()).unwrap(), XOR_LABELS);
    let checkpoint = Checkpoint::from_bytes(CHECKPOINT).unwrap();
    assert_eq!((checkpoint.history().len(), checkpoint.config().epochs), (3, 100));
    let mut trainer =
        Trainer::resume(checkpoint, Samples::classes(inputs.view(), &XOR_LABELS, 2), None).unwrap();
    trainer.run().unwrap();
    assert_eq!(trainer.model().classify(inputs.view()).unwrap(), XOR_LABELS);
}

/// Fails if a stored type changes without a new version.
#[test]
fn version_1_files_are_written_again_byte_for_byte() {
    fn rewritten<M: ModelFile>(bytes: &[u8]) -> Vec<u8> {
        M::from_bytes(bytes).unwrap().to_bytes().unwrap()
    }
    assert_eq!(rewritten::<Model>(MODEL), MODEL);
    assert_eq!(rewritten::<Checkpoint>(CHECKPOINT), CHECKPOINT);
    assert_eq!(rewritten::<Network>(NETWORK), NETWORK);
    assert_eq!(rewritten::<Quantised>(QUANTISED), QUANTISED);
}

#[test]
fn version_1_nets_give_their_old_outputs() {
    let mut pass = Pass::default();
    let mut byte_pass = QuantisedPass::default();
    let floats = Network::from_bytes(NETWORK).unwrap().forward(&PICTURE, &mut pass).unwrap();
    let bytes =
        Quantised::from_bytes(QUANTISED).unwrap().forward(&PICTURE, &mut byte_pass).unwrap();
    let found = [floats, bytes].concat();
    let expected = [1.00574, -0.81732, 0.99962, -0.81552];
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4), "{found:?}");
}

#[test]
fn a_large_file_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (start, message) in [(MODEL, "over the limit of 256 MiB"), (b"a film", "not a model file")]
    {
        std::fs::write(&file, start).unwrap();
        file.as_file().set_len(file::MAX_BYTES as u64 + 1).unwrap();
        assert!(Model::load(&file).unwrap_err().to_string().ends_with(message));
    }
}

#[test]
fn a_file_keeps_everything() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("模型");
    let model = Model::from_bytes(MODEL).unwrap();
    model.save(&path).unwrap();
    assert_eq!(Model::load(&path).unwrap(), model);
    let layers = [
        Layer::conv(3, [3, 3], Activation::Relu).with_batch_norm(),
        Layer::dense(2, Activation::Linear),
    ];
    let mut network = Network::new(Shape::new(2, 2, 1), &layers, 0).unwrap();
    let mut pass = Pass::default();
    network.forward_training(&[1.0, 2.0, 3.0, 5.0], &mut pass).unwrap();
    network.track_moments(&pass, 0.5);
    network.save(&path).unwrap();
    assert_eq!(Network::load(&path).unwrap(), network);
    let message = Model::load(&path).unwrap_err().to_string();
    assert!(message.ends_with("模型: the file holds a network, not a dense model"), "{message}");
}

#[test]
fn damage_is_noticed() {
    for place in 0..MODEL.len() {
        let mut flipped = MODEL.to_vec();
        flipped[place] ^= 4;
        assert!(Model::from_bytes(&MODEL[..place]).is_err());
        match (place, Model::from_bytes(&flipped).unwrap_err()) {
            (0..8, FormatError::NotAModel)
            | (8..12, FormatError::Version { .. })
            | (12.., FormatError::Damaged(_)) => {}
            (_, error) => panic!("byte {place}: {error}"),
        }
    }
}

#[test]
fn a_failed_save_leaves_the_old_file_and_no_draft() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    std::fs::write(&path, MODEL).unwrap();
    let failure = file::replace(&path, |file| {
        file.write_all(b"half")?;
        Err(io::Error::from(io::ErrorKind::StorageFull))
    });
    assert!(failure.is_err() && std::fs::read(&path).unwrap() == MODEL);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn mutations_of_a_checkpoint_are_refused_or_resumed() {
    let inputs = xor_inputs();
    let samples = Samples::classes(inputs.view(), &XOR_LABELS, 2);
    let rules = [
        Rule::adaptive(0.1, 0.9),
        Rule::Rprop,
        Rule::ScaledConjugateGradient,
        Rule::LevenbergMarquardt,
    ];
    let saved = |rule| {
        train(Config { rule, epochs: 2, starts: 2, ..Config::textbook(2) }, samples)
            .0
            .checkpoint()
            .to_bytes()
            .unwrap()
    };
    let checkpoints = [&rules.map(saved)[..], &[CHECKPOINT.into()]].concat();
    mutants::check_models(&checkpoints, 2500, |bytes| {
        let Ok(checkpoint) = Checkpoint::from_bytes(bytes) else { return false };
        let _ = checkpoint.model().probabilities(inputs.view());
        if let Ok(mut trainer) = Trainer::resume(checkpoint, samples, None) {
            let _ = (trainer.epoch(), trainer.epoch(), trainer.score());
        }
        true
    });
}

#[test]
fn mutations_of_a_model_are_refused_or_run() {
    let inputs = xor_inputs();
    mutants::check_models(&[MODEL], 1000, |bytes| {
        let run =
            |model: Model| (model.probabilities(inputs.view()), model.classify(inputs.view()));
        Model::from_bytes(bytes).map(run).is_ok()
    });
}

#[test]
fn mutations_of_a_net_are_refused_or_run() {
    mutants::check_models(&[NETWORK], 1000, |bytes| {
        let Ok(net) = Network::from_bytes(bytes) else { return false };
        let _ = net.folded().forward(&PICTURE, &mut Pass::default());
        true
    });
}

#[test]
fn mutations_of_a_quantised_net_are_refused_or_run() {
    mutants::check_models(&[QUANTISED], 1000, |bytes| {
        let Ok(net) = Quantised::from_bytes(bytes) else { return false };
        let _ = (net.forward(&PICTURE, &mut QuantisedPass::default()), net.to_network());
        true
    });
}
