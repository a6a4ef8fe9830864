//! The office letters that each province issues or once issued, by GA 36 and its amendments.
//!
//! A province that is not listed has, or may have, every letter.

pub const OFFICES_ISSUED: [(char, &str); 25] = [
    ('冀', "ABCDEFGHJORTX"),
    ('晋', "ABCDEFGHJKLMO"),
    ('蒙', "ABCDEFGHJKLMO"),
    ('辽', "ABCDEFGHJKLMNOP"),
    ('吉', "ABCDEFGHJKO"),
    ('黑', "ABCDEFGHJKLMNOPR"),
    ('苏', "ABCDEFGHJKLMNOU"),
    ('浙', "ABCDEFGHJKLMNO"),
    ('皖', "ABCDEFGHJKLMNOPQRS"),
    ('闽', "ABCDEFGHJKO"),
    ('赣', "ABCDEFGHJKLMO"),
    ('鲁', "ABCDEFGHJKLMNOPQRSUVWY"),
    ('豫', "ABCDEFGHJKLMNOPQRSUV"),
    ('鄂', "ABCDEFGHJKLMNOPQRSW"),
    ('湘', "ABCDEFGHJKLMNOSU"),
    ('桂', "ABCDEFGHJKLMNOPR"),
    ('琼', "ABCDEFO"),
    ('贵', "ABCDEFGHJO"),
    ('云', "ABCDEFGHJKLMNOPQRS"),
    ('藏', "ABCDEFGHJO"),
    ('陕', "ABCDEFGHJKOUV"),
    ('甘', "ABCDEFGHJKLMNOP"),
    ('青', "ABCDEFGHO"),
    ('宁', "ABCDEO"),
    ('新', "ABCDEFGHJKLMNOPQRS"),
];
