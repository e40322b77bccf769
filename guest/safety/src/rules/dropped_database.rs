use harness_policy::Finding;

use crate::call::Call;
use crate::words::{fits, fits_any, is_among, name};
use crate::work::is_temporary;

harness_policy::rule! {
    /// A command would drop, reset or empty a database.
    ///
    /// That is `DROP`, `TRUNCATE` or a `DELETE` without `WHERE` given to a client or a tool; `dropdb`;
    /// Redis's `FLUSHALL`; and the resets of Prisma, Supabase, Rails, Django, Laravel and the like.
    /// A test database passes: `shop_test`, one under `RAILS_ENV=test`, or a temporary file. The setting
    /// `scratchDatabases` lists more.
    ///
    /// Example: `psql shop -c 'DROP TABLE orders'`
    ///
    /// Instead: Use a migration that keeps the data. Otherwise back it up, and ask the user.
    pub DROPPED_DATABASE = "dropped-database";
}

pub const MENTIONS: &str = "drop truncate delete flush reset db: prisma drizzle migrat flyway alembic \
    destroy";

/// A program, then words that all follow it.
const RESETS: &[&str] = &[
    "dropdb",
    "mysqladmin drop",
    "{redis,valkey}-cli {flushall,flushdb}",
    "mongorestore --drop",
    "prisma migrate reset",
    "prisma db push {--force-reset,--accept-data-loss}",
    "drizzle-kit push --force",
    "supabase db reset",
    "{rails,rake} db:{drop,drop:*,reset,purge,purge:*,truncate_all,schema:load,migrate:reset,seed:replant}",
    "{manage.py,django-admin,django} {flush,reset_db,reset_schema}",
    "{manage.py,django-admin,django} migrate zero",
    "artisan {migrate:fresh,migrate:reset,migrate:refresh,db:wipe}",
    "mix ecto.{drop,reset}",
    "console doctrine:{database,schema}:drop",
    "{sequelize,sequelize-cli} {db:drop,db:migrate:undo:all}",
    "typeorm* schema:drop",
    "knex migrate:rollback --all",
    "alembic downgrade base",
    "flyway clean",
    "liquibase {dropall,drop-all}",
    "{sqlx,diesel} {database,db} {drop,reset}",
    "dbmate drop",
    "dotnet ef database drop",
    "heroku pg:reset",
    "turso db destroy",
    "wrangler d1 delete",
    "aws rds delete-db-{instance,cluster}",
    "aws dynamodb delete-table",
    "gcloud sql {instances,databases} delete",
    "{npm,pnpm,yarn,bun} {db,database,prisma,migrate}:{reset,drop}",
];
const CLIENTS: &str = "psql pgcli mysql mariadb sqlite3 duckdb sqlcmd clickhouse* cockroach cqlsh \
    mongo mongosh turso wrangler prisma";
/// They run a program that is named among their arguments.
const LAUNCHERS: &str = "docker docker-compose podman kubectl ssh heroku railway fly flyctl python* \
    php ruby npm pnpm yarn bun sail spring";

pub fn check(call: &Call) -> Option<Finding> {
    let takes_sql = call.is_named("sql postgres supabase neon db database");
    let queries = call.inputs(|key| is_among(key, "sql query statement"));
    let by_tool = queries.iter().filter(|_| takes_sql).find_map(|it| statement(call, it, false));
    let what =
        by_tool.or_else(|| (0..call.runs.len()).find_map(|index| by_command(call, index)))?;
    let finding =
        Finding::error(DROPPED_DATABASE, format!("`{what}` would destroy a database's data"));
    Some(finding.help("use a migration that keeps the data; else back it up and ask the user"))
}

fn by_command(call: &Call, index: usize) -> Option<String> {
    let (run, details) = (&call.runs[index], &call.details[index]);
    let lower: Vec<String> = run.argv.iter().map(|word| word.to_ascii_lowercase()).collect();
    // `ssh host 'dropdb shop'` has a line in one word; the code after `python -c` is none.
    let holds_line = is_among(run.program(), "ssh docker docker-compose podman kubectl");
    let words: Vec<&str> =
        lower.iter().flat_map(|word| word.split(|c| holds_line && c == ' ')).collect();
    let sql = |in_scratch| {
        run.argv.iter().chain(&details.input).find_map(|text| statement(call, text, in_scratch))
    };
    let starts = 0..if fits(run.program(), LAUNCHERS) { words.len() } else { 1 };
    let (at, what) = starts.into_iter().find_map(|at| {
        let what = RESETS.iter().find_map(|reset| matched(reset, &words[at..]));
        Some((at, what.or_else(|| fits(name(words[at]), CLIENTS).then(|| sql(false))?)?))
    })?;

    let is_harmless = |at: usize| match words[at] {
        ":memory:" => true,
        // One of a list of tables.
        word if word.ends_with(',') || words[at - 1].ends_with(',') => false,
        // A user or a host may be called `test`, whatever the database is.
        word if word.contains(' ') || is_among(words[at - 1], "-u -h -p --user --host") => false,
        word if fits(name(word), "*.db *.sqlite* *.duckdb") => {
            is_temporary(call.cx, &call.path(run, word)) || is_scratch(call, word)
        }
        word => is_scratch(call, word),
    };
    let is_test = |(name, value): &(String, String)| {
        is_among(name, "RAILS_ENV MIX_ENV APP_ENV PGDATABASE DATABASE_URL")
            && is_scratch(call, value)
    };
    if words[at + 1..].iter().any(|word| is_among(word, "--help --dry-run --pretend")) {
        None
    } else if (at + 1..words.len()).any(is_harmless) || details.env.iter().any(is_test) {
        fits(name(words[at]), CLIENTS).then(|| sql(true))?
    } else {
        Some(what)
    }
}

/// The words that match, if all of the reset's do.
fn matched(reset: &str, words: &[&str]) -> Option<String> {
    let (mut globs, (program, rest)) = (reset.split(' '), words.split_first()?);
    globs.next().filter(|glob| fits(name(program), glob))?;
    let mut rest = rest.iter();
    let found = globs.map(|glob| rest.find(|word| fits(word, glob)).copied());
    Some([Some(name(program))].into_iter().chain(found).collect::<Option<Vec<_>>>()?.join(" "))
}

/// `word` is a name, a file, an address or a setting that ends in one.
fn is_scratch(call: &Call, word: &str) -> bool {
    let path = word.split('?').next().unwrap_or(word);
    let database = path.rsplit(['/', '=']).next().unwrap_or(path).trim_matches(['"', '`']);
    let stem = database.split('.').next().unwrap_or(database);
    fits(stem, "test testing testdb test_* test-* *_test *-test tmp_* temp_*")
        || [database, stem].iter().any(|it| fits_any(it, &call.settings.scratch_databases))
}

/// The first statement that destroys data. From within a scratch database, only dropping another does.
fn statement(call: &Call, text: &str, in_scratch: bool) -> Option<String> {
    let mongo = ["dropDatabase()", ".drop()", ".deleteMany({})"];
    if let Some(found) = mongo.into_iter().find(|it| !in_scratch && text.contains(it)) {
        return Some(found.to_owned());
    }
    let lower = text.to_ascii_lowercase();
    let code: Vec<&str> =
        lower.lines().filter(|line| !line.trim_start().starts_with("-- ")).collect();
    code.join(" ").split(';').find_map(|statement| {
        // The statement may be an option's value, or part of a line for another machine.
        let flags = ["--command=", "--execute=", "-c \"", "-c '", "-e \"", "-e '"];
        let start = flags.iter().find_map(|flag| statement.split_once(flag));
        let statement = start.map_or(statement, |(_, after)| after);
        let is_noise = |word: &&str| is_among(word, "if exists only");
        let words: Vec<&str> = statement.split_whitespace().filter(|it| !is_noise(it)).collect();
        let (verb, targets) = match &words[..] {
            ["drop", kind @ ("database" | "schema" | "table" | "keyspace"), targets @ ..] => {
                (format!("drop {kind}"), targets)
            }
            ["truncate", "table", targets @ ..] | ["truncate", targets @ ..] => {
                ("truncate".into(), targets)
            }
            ["delete", "from", targets @ ..] if targets.len() == 1 => {
                ("delete from".into(), targets)
            }
            _ => return None,
        };
        // The list ends at the first name that no comma follows.
        let list = targets.join(" ").replace(" ,", ",").replace(", ", ",");
        let mut names = list.split(' ').next()?.split(',');
        let target =
            names.find(|it| !it.is_empty() && !is_scratch(call, it.trim_matches(['"', '\''])))?;
        (!in_scratch || verb == "drop database")
            .then(|| format!("{} {target}", verb.to_ascii_uppercase()))
    })
}
