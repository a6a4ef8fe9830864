//! What a gate's threads have in common.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::journal::Journal;
use crate::list::ListFile;
use crate::output::Outlet;
use crate::pictures::Pictures;

pub struct Shared {
    pub journal: Journal,
    pub pictures: Pictures,
    pub list: Option<ListFile>,
    pub outlet: Outlet,
    pub stop: Arc<AtomicBool>,
}
