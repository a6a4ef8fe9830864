//! Finds the places that fool the finder, to teach every stage what is not a plate.

use plate_pipeline::Quad;
use plate_pipeline::finder::{self, Finder};
use plate_pipeline::internals::view;

use crate::data::Data;
use crate::data::example::{Corners, Example};
use crate::data::photo::{self, Photo};
use crate::rng::Rng;
use crate::synth::augment::{Pose, window};

/// The most false alarms that one picture gives, so that a few cannot fill the pool.
const MAX_A_PICTURE: usize = 4;

/// The false alarms in one random view of a background, or of a vehicle away from its plate.
pub fn false_alarms(data: &Data, finder: &Finder, rng: &mut Rng) -> Vec<Example> {
    let scene = rng.chance(0.45).then(|| rng.pick(&data.scenes));
    let source = scene.map_or_else(|| rng.pick(&data.backgrounds), |scene| &scene.photo);
    // Backgrounds are few, so each is seen mirrored, turned and at many sizes.
    let scale =
        if scene.is_some() { rng.scale_between(0.7, 2.4) } else { rng.scale_between(0.6, 1.7) };
    let mirror = if scene.is_none() && rng.chance(0.4) { -1.0 } else { 1.0 };
    let turn =
        if scene.is_none() && rng.chance(0.15) { rng.between(-3.1, 3.1) } else { rng.normal(0.1) };
    let pose = Pose { scale: [scale * mirror, scale * rng.normal(0.15).exp()], shear: 0.0, turn };
    let whole = source.whole();
    let size = [whole.width(), whole.height()].map(|side| ((side * scale) as usize).clamp(16, 640));
    let seen = window(&whole, &pose.place(&whole, size.map(|side| side as f32 / 2.0)), size);
    let mut canvas = photo::sample(&source.pyramid(), &seen, size);
    view::fill_unseen(&mut canvas.pixels);
    let chroma = source.sample_chroma(&seen, size.map(|side| side / 2)).map(photo::chroma_image);
    let picture = Photo::new(canvas.to_image(), rng.chance(0.8).then_some(chroma));
    let plate =
        scene.map(|scene| picture.whole().part(&seen.locate(&scene.quad)).grown([0.3, 0.8]));
    let clear_of_plate = |quad: &Quad| {
        plate.is_none_or(|plate| {
            !plate.contains(quad.centre()) && !quad.grown([0.2, 0.4]).contains(plate.centre())
        })
    };
    let chroma = picture.chroma();
    let pyramid = chroma
        .as_ref()
        .map_or(picture.pyramid(), |planes| picture.pyramid().with_chroma(planes, 1));
    let candidates = finder.find(&pyramid, 1.., 0.15, &mut finder::Scratch::default());
    let alarms = candidates
        .into_iter()
        .map(|candidate| candidate.quad)
        .filter(|quad| clear_of_plate(quad) && quad.grown([0.5, 1.0]).is_convex());
    alarms
        .take(MAX_A_PICTURE)
        .map(|quad| Example::new(picture.clone(), quad, Corners::Exact, None))
        .collect()
}
