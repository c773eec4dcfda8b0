"""A real PostgreSQL with pgvector, on a private socket. LOADSTONE_TEST_POSTGRES names its `bin` folder."""

import contextlib
import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from programs import lack, require


@contextlib.contextmanager
def running_postgres():
    import psycopg

    programs = Path(os.environ.get("LOADSTONE_TEST_POSTGRES") or Path(require("postgres")).resolve().parent)
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    numbers = itertools.count()

    def run(program, *arguments):
        command = [programs / program, "-D", f"{home}/data", *arguments]
        subprocess.run(command, user=user, cwd=home, check=True, stdout=subprocess.DEVNULL)

    def execute(statement):
        with psycopg.connect(host=home, user="tests", dbname="postgres", autocommit=True) as db:
            return db.execute(statement).rowcount

    def new_database():
        execute(f"CREATE DATABASE {(name := f'test{next(numbers)}')}")
        return f"postgresql+psycopg://tests@/{name}?host={home}"

    with tempfile.TemporaryDirectory() as home:
        if user:
            shutil.chown(home, user)
        run("initdb", "--username=tests", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "start", "--log=log", f"--options=-F -h '' -k {home}")
        try:
            if not execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
                lack("pgvector")
            yield new_database
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
