//! Brings a database of an older format up to the current one. A released migration never changes.

mod format_2;

use rusqlite::{Connection, Transaction, TransactionBehavior};

use super::lease::Leases;
use crate::error::Fault;

pub(super) type Migration = fn(&Transaction<'_>, &Leases) -> Result<(), Fault>;

/// Entry `n` takes a journal from format `n` to the next. An empty database has format 0.
pub(super) const MIGRATIONS: &[Migration] = &[create_format_1, format_2::convert];

fn create_format_1(transaction: &Transaction<'_>, _: &Leases) -> Result<(), Fault> {
    Ok(transaction.execute_batch(include_str!("format_1.sql"))?)
}

pub(super) fn version(connection: &Connection, migrations: &[Migration]) -> Result<usize, Fault> {
    let version: i64 =
        connection.prepare_cached("PRAGMA user_version")?.query_one([], |row| row.get(0))?;
    match usize::try_from(version) {
        Ok(known) if known <= migrations.len() => Ok(known),
        Ok(_) => Err(Fault::Newer(version)),
        Err(_) => Err(Fault::damaged(format_args!("its schema version is {version}"))),
    }
}

/// All steps or none.
pub(super) fn migrate(
    connection: &mut Connection,
    leases: &Leases,
    migrations: &[Migration],
) -> Result<(), Fault> {
    if version(connection, migrations)? == migrations.len() {
        return Ok(());
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for migration in migrations.iter().skip(version(&transaction, migrations)?) {
        migration(&transaction, leases)?;
    }
    transaction.execute_batch(&format!("PRAGMA user_version = {}", migrations.len()))?;
    Ok(transaction.commit()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn migrations_apply_once_and_all_or_nothing() {
        let dir = tempfile::tempdir().unwrap();
        let leases = Leases::in_dir(dir.path()).unwrap();
        let mut connection = Connection::open_in_memory().unwrap();
        let first = MIGRATIONS[0];
        let second: Migration =
            |it, _| Ok(it.execute_batch("ALTER TABLE runs ADD COLUMN note TEXT")?);
        let broken: Migration = |it, _| Ok(it.execute_batch("not sql")?);
        migrate(&mut connection, &leases, &[first]).unwrap();

        migrate(&mut connection, &leases, &[first, second, broken]).unwrap_err();
        assert!(connection.prepare("SELECT note FROM runs").is_err());

        migrate(&mut connection, &leases, &[first, second]).unwrap();
        migrate(&mut connection, &leases, &[first, second]).unwrap();
        assert!(connection.prepare("SELECT note FROM runs").is_ok());
        assert!(matches!(migrate(&mut connection, &leases, &[first]), Err(Fault::Newer(2))));
    }
}
