import os
import subprocess
import sys
import textwrap


def python(code, folder, **environment):
    command = [sys.executable, "-B", "-c", textwrap.dedent(code)]
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"FIM_MAGICS_COMPILE": "always"} | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
