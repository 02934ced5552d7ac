"""Building the Java library, for its benchmark and its tests."""

import os
import subprocess
from pathlib import Path

JAVA = Path(__file__).parent.parent / "java"


def java_classpath() -> str:
    """Builds the library and its test driver."""
    goals = ["test-compile", "dependency:build-classpath", "-Dmdep.outputFile=target/classpath"]
    subprocess.run(["mvn", "-q", "-B", *goals], cwd=JAVA, check=True, stdout=subprocess.DEVNULL)
    own = [str(JAVA / "target" / each) for each in ("classes", "test-classes")]
    return os.pathsep.join([*own, (JAVA / "target/classpath").read_text()])
