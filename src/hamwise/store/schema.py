"""The journal's tables. `docs/storage.md` describes each."""

from hamwise.store.database import Database, Schema

_LESSON = (
    "(number {number} PRIMARY KEY, owner BIGINT NOT NULL, digest {bytes} NOT NULL,"
    " spam INTEGER NOT NULL, time BIGINT NOT NULL, teacher BIGINT NOT NULL, how TEXT NOT NULL,"
    " bulk INTEGER NOT NULL, sender BIGINT NOT NULL, checksum BIGINT NOT NULL,"
    " padding {bytes} NOT NULL, heading {bytes} NOT NULL, letter {bytes} NOT NULL)"
)


class JournalSchema(Schema):
    name, counter, version, page = "journal", "counter", 2, 2048
    statements = (
        "CREATE TABLE counter (format INTEGER NOT NULL, tick BIGINT NOT NULL,"
        " last_removal BIGINT NOT NULL)",
        f"INSERT INTO counter VALUES ({version}, 0, 0)",
        "CREATE TABLE names (key {number} PRIMARY KEY, name TEXT NOT NULL)",
        f"CREATE TABLE lessons {_LESSON}",
        "CREATE UNIQUE INDEX lessons_by_digest ON lessons (owner, digest)",
        "CREATE INDEX lessons_in_order ON lessons (owner, number, spam, digest)",
        "CREATE INDEX lessons_by_sender ON lessons (sender, teacher, spam, owner, time, how)",
        f"CREATE TABLE inactive {_LESSON}",
        "CREATE INDEX inactive_by_digest ON inactive (owner, digest)",
        "CREATE TABLE owners (owner {number} PRIMARY KEY, ham INTEGER NOT NULL,"
        " spam INTEGER NOT NULL, fingerprint BIGINT NOT NULL, time BIGINT NOT NULL,"
        " tick BIGINT NOT NULL, judged INTEGER NOT NULL)",
        "CREATE INDEX owners_by_tick ON owners (tick)",
        "CREATE TABLE senders (sender BIGINT NOT NULL, owner BIGINT NOT NULL,"
        " standing TEXT NOT NULL, writer BIGINT NOT NULL, address TEXT NOT NULL,"
        " time BIGINT NOT NULL, tick BIGINT NOT NULL,"
        " PRIMARY KEY (sender, owner, standing, writer))",
        "CREATE INDEX senders_by_tick ON senders (tick)",
        "CREATE TABLE votes (topic BIGINT NOT NULL, number BIGINT NOT NULL,"
        " needed INTEGER NOT NULL, shared INTEGER NOT NULL, PRIMARY KEY (topic, number))",
        "CREATE INDEX votes_by_number ON votes (number)",
    )

    def upgrade(self, database: Database) -> None:
        from hamwise.store.migration import from_format_1

        from_format_1(database)
