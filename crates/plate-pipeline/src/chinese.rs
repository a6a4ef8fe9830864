//! The words of records in Chinese, for pages and workbooks. Records themselves stay English, for programs.

/// Refusals, colours, kinds and errors, each with its Chinese. `#` stands for the first number in it.
pub const PHRASES: &[(&str, &str)] = &[
    ("the plate is cut by the edge of the picture", "车牌超出画面边缘"),
    ("the plate shows in only one frame", "车牌只出现在一帧中"),
    ("character # is covered", "第 # 个字符被遮挡"),
    ("character # is uncertain", "第 # 个字符无法确定"),
    ("the characters may not make a whole plate", "字符可能不完整"),
    ("the classic reader cannot read this layout", "经典识别器不支持这种号牌"),
    ("the colour does not suit the characters", "颜色与号码不符"),
    ("the plate is foreign or illegible", "境外号牌，或无法辨认"),
    ("no plate", "未发现车牌"),
    ("blue", "蓝色"),
    ("yellow", "黄色"),
    ("green", "绿色"),
    ("yellow-green", "黄绿色"),
    ("white", "白色"),
    ("black", "黑色"),
    ("unknown", "未知"),
    ("ordinary", "普通"),
    ("new-energy", "小型新能源"),
    ("large-new-energy", "大型新能源"),
    ("two-row", "双层"),
    ("trailer", "挂车"),
    ("school", "教练车"),
    ("police", "警车"),
    ("hong-kong", "香港入出境"),
    ("macau", "澳门入出境"),
    ("embassy", "使馆"),
    ("consulate", "领馆"),
    ("motorcycle", "摩托车"),
    ("military", "军车"),
    ("armed-police", "武警"),
    ("tractor", "农用"),
    ("civil-aviation", "民航"),
    ("emergency", "应急救援"),
    ("cannot read the file", "无法读取文件"),
    ("not a picture", "不是图片"),
    ("the file is empty", "文件为空"),
    (
        "the content is not JPEG, PNG, WebP, BMP, TIFF or GIF",
        "内容不是 JPEG、PNG、WebP、BMP、TIFF 或 GIF",
    ),
    ("unsupported picture", "不支持的图片格式"),
    ("HEIC; save it as JPEG", "HEIC，请另存为 JPEG"),
    ("AVIF; save it as JPEG", "AVIF，请另存为 JPEG"),
    ("a JPEG of # bits; save it with 8", "# 位 JPEG，请另存为 8 位"),
    ("damaged picture", "图片已损坏"),
    ("the file is truncated", "文件不完整"),
    ("some of its data is missing", "部分数据丢失"),
    ("too large", "文件过大"),
    ("the file is over the limit of # MiB", "超过 # MiB 的上限"),
    ("the body is over the limit of # bytes", "超过 # 字节的上限"),
    ("decoding needs over the limit of # MiB", "解码所需内存超过 # MiB 的上限"),
    ("the queue is full", "服务器繁忙"),
];

/// Translates each part of a text, between its colons, that is one of [`PHRASES`].
///
/// ```
/// assert_eq!(plate_pipeline::chinese::translate("character 3 is covered"), "第 3 个字符被遮挡");
/// ```
pub fn translate(text: &str) -> String {
    Vec::from_iter(text.split(": ").map(translate_part)).join("：")
}

fn translate_part(part: &str) -> String {
    let number =
        part.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty()).unwrap_or("#");
    let phrase = part.replacen(number, "#", 1);
    let known = PHRASES.iter().find(|(english, _)| *english == phrase);
    known.map_or(part.into(), |(_, chinese)| chinese.replace('#', number))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::Layouts;
    use crate::{Colour, PictureError, Refusal};

    #[test]
    fn every_word_of_a_record_is_translated() {
        use Refusal::*;
        let refusals = [
            CutByFrame,
            Glimpsed,
            Covered(1),
            Unsure(8),
            UnsureLayout,
            NotOrdinary,
            WrongColour,
            Unreadable,
        ];
        let errors = [
            PictureError::Empty,
            PictureError::Truncated,
            PictureError::FileTooLarge,
            PictureError::TooMuchMemory,
        ];
        let mut texts =
            Vec::from_iter(Layouts::builtin().iter().map(|layout| layout.kind.to_string()));
        texts.extend(Colour::GROUNDS.map(|colour| colour.to_string()));
        texts.extend(refusals.map(|refusal| refusal.to_string()));
        texts.extend(errors.map(|error| error.to_string()));
        for text in texts {
            assert!(
                !translate(&text).replace("MiB", "").contains(|c: char| c.is_ascii_lowercase()),
                "{text}"
            );
        }
        assert!(
            Colour::GROUNDS
                .into_iter()
                .all(|colour| Colour::typed(&translate(colour.name())) == Some(colour))
        );
    }
}
