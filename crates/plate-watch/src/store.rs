//! The log's SQLite database.

use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use plate_pipeline::Region;
use rusqlite::types::Type;
use rusqlite::{Connection, OptionalExtension, Params, Result, TransactionBehavior, params};
use serde::Serialize;

use crate::error::Error;
use crate::event::{Event, EventKind, local_time};

const FILE: &str = "events.db";
/// SQLite's `application_id`, which is "PLAT", and the format's version in its `user_version`.
const FORMAT: [i32; 2] = [0x504C_4154, 1];
/// How long a write waits for a user's own transaction. Events wait in memory after that.
const BUSY: Duration = Duration::from_millis(100);

/// An event with its place in the log.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry {
    pub seq: i64,
    #[serde(flatten)]
    pub event: Event,
}

pub struct Store {
    connection: Connection,
    pub path: PathBuf,
}

impl Store {
    /// Opens the log in a folder, or begins one.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(FILE);
        match connect(&path) {
            Ok(Some(connection)) => Ok(Self { connection, path }),
            Ok(None) => Err(Error::Log(
                path,
                "this is no log of plate watch, or is from a newer version".into(),
            )),
            Err(cause) => Err(Error::Log(path, cause.to_string())),
        }
    }

    pub fn error(&self, cause: rusqlite::Error) -> Error {
        Error::Log(self.path.clone(), cause.to_string())
    }

    /// The greatest `seq` that was ever used. A receiver may have had events that were never stored.
    pub fn last_seq(&self) -> Result<i64> {
        let query = "SELECT max((SELECT ifnull(max(seq), 0) FROM events), ifnull(max(seq), 0)) FROM receivers";
        self.connection.query_row(query, [], |row| row.get(0))
    }

    /// Stores all of the entries, or none.
    pub fn append<'a>(&mut self, entries: impl Iterator<Item = &'a Entry>) -> Result<()> {
        let transaction =
            self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for Entry { seq, event } in entries {
            let visit = event.visit.as_ref();
            let plate = visit.map(|visit| &visit.plate);
            let matched = visit.and_then(|visit| visit.matched.as_ref());
            let insert = "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
            transaction.prepare_cached(insert)?.execute(params![
                seq,
                event.kind.name(),
                event.id,
                event.camera,
                local_time(event.time),
                event.time.as_millisecond(),
                plate.map(|plate| &plate.text),
                plate.map(|plate| plate.confidence),
                plate.map(|plate| &plate.colour),
                visit.and_then(|visit| Some(visit.direction?.name())),
                matched.map(|matched| &matched.text),
                matched.map(|matched| matched.exact),
                event.to_json(),
            ])?;
            if event.kind == EventKind::Leave {
                transaction.execute("DELETE FROM present WHERE id = ?", [&event.id])?;
            } else if visit.is_some() {
                transaction
                    .execute("REPLACE INTO present VALUES (?, ?)", params![event.id, seq])?;
            }
        }
        transaction.commit()
    }

    pub fn after(&self, seq: i64, most: u16) -> Result<Vec<Entry>> {
        self.entries("WHERE seq > ? ORDER BY seq LIMIT ?", params![seq, most])
    }

    /// The latest event of each vehicle that a camera has not seen leave.
    pub fn present(&self, camera: &str) -> Result<Vec<Entry>> {
        self.entries("WHERE seq IN (SELECT seq FROM present) AND camera = ?", [camera])
    }

    /// The newest events of visits within a time, whose plate or match has `text` in it.
    /// A part of a plate does not tell a letter from a digit by its place, so O counts as 0 and I as 1.
    pub fn search(&self, text: &str, [from, to]: [Timestamp; 2], most: u16) -> Result<Vec<Entry>> {
        let clauses = "WHERE unix_ms BETWEEN ?1 AND ?2 AND \
            instr(replace(plate || ' ' || ifnull(matched, ''), 'O', '0'), ?3) \
            ORDER BY unix_ms DESC LIMIT ?4";
        let text = text.replace('O', "0").replace('I', "1");
        self.entries(clauses, params![from.as_millisecond(), to.as_millisecond(), text, most])
    }

    /// The oldest events of visits that ended before a time, and that go no further than `seq`.
    pub fn expired(&self, before: Timestamp, seq: i64, most: u16) -> Result<Vec<Entry>> {
        let clauses = "AS old WHERE unix_ms < ?1 AND id NOT IN (SELECT id FROM present) \
            AND NOT EXISTS (SELECT 1 FROM events WHERE id = old.id AND (unix_ms >= ?1 OR seq > ?2)) \
            ORDER BY unix_ms LIMIT ?3";
        self.entries(clauses, params![before.as_millisecond(), seq, most])
    }

    pub fn delete(&mut self, entries: &[Entry]) -> Result<()> {
        let transaction =
            self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for Entry { seq, .. } in entries {
            transaction.execute("DELETE FROM events WHERE seq = ?", [seq])?;
            transaction.execute("DELETE FROM rejections WHERE seq = ?", [seq])?;
        }
        transaction.commit()
    }

    /// The last event that a receiver is done with. A new receiver begins after those there are.
    pub fn progress(&self, receiver: &str) -> Result<i64> {
        let query = "SELECT seq FROM receivers WHERE name = ?";
        match self.connection.query_row(query, [receiver], |row| row.get(0)).optional()? {
            Some(seq) => Ok(seq),
            None => {
                let seq = self.last_seq()?;
                self.set_progress(receiver, seq).map(|()| seq)
            }
        }
    }

    pub fn set_progress(&self, receiver: &str, seq: i64) -> Result<()> {
        self.execute("REPLACE INTO receivers VALUES (?, ?)", params![receiver, seq])
    }

    pub fn reject(&self, receiver: &str, seq: i64, cause: &str) -> Result<()> {
        self.execute("INSERT INTO rejections VALUES (?, ?, ?)", params![seq, receiver, cause])
    }

    /// A camera's region: the one drawn on the page, unless another has been configured since.
    pub fn region(&self, camera: &str, configured: Option<&Region>) -> Result<Option<Region>> {
        let text = configured.map(Region::to_string);
        let outdated = "DELETE FROM regions WHERE camera = ? AND configured IS NOT ?";
        self.execute(outdated, params![camera, text])?;
        let query = "SELECT drawn FROM regions WHERE camera = ?";
        let drawn = self.connection.query_row(query, [camera], |row| {
            let text: Option<String> = row.get(0)?;
            text.map(|text| text.parse().map_err(unreadable)).transpose()
        });
        Ok(drawn.optional()?.unwrap_or(configured.cloned()))
    }

    pub fn set_region(
        &self,
        camera: &str,
        drawn: Option<&Region>,
        configured: Option<&Region>,
    ) -> Result<()> {
        let [drawn, configured] = [drawn, configured].map(|region| region.map(Region::to_string));
        self.execute("REPLACE INTO regions VALUES (?, ?, ?)", params![camera, drawn, configured])
    }

    fn execute(&self, statement: &str, values: impl Params) -> Result<()> {
        self.connection.prepare_cached(statement)?.execute(values).map(drop)
    }

    fn entries(&self, clauses: &str, values: impl Params) -> Result<Vec<Entry>> {
        let mut query =
            self.connection.prepare_cached(&format!("SELECT seq, json FROM events {clauses}"))?;
        let rows = query.query_map(values, |row| {
            let event = serde_json::from_str(row.get_ref(1)?.as_str()?).map_err(unreadable)?;
            Ok(Entry { seq: row.get(0)?, event })
        })?;
        rows.collect()
    }
}

/// There is no connection to a database of another kind or version, which is left as it is.
fn connect(path: &Path) -> Result<Option<Connection>> {
    let mut connection = Connection::open(path)?;
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) \
        FROM pragma_application_id, pragma_user_version";
    let (id, version, tables): (i32, i32, i32) =
        connection.query_row(query, [], |row| row.try_into())?;
    if tables == 0 {
        let transaction = connection.transaction()?;
        transaction.execute_batch(include_str!("schema.sql"))?;
        transaction.pragma_update(None, "application_id", FORMAT[0])?;
        transaction.pragma_update(None, "user_version", FORMAT[1])?;
        transaction.commit()?;
    } else if [id, version] != FORMAT {
        return Ok(None);
    }
    // With a write-ahead log, users can query while we write. A full sync outlasts a power cut.
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")?;
    connection.busy_timeout(BUSY)?;
    Ok(Some(connection))
}

fn unreadable(cause: impl std::error::Error + Send + Sync + 'static) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, Type::Text, Box::new(cause))
}
