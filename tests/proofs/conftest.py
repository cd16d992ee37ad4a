import pytest

from tests.proofs import coq
from tests.support import needs_program


@pytest.fixture(scope="session")
def coq_installed():
    for program in ["coqc", "coq_makefile", "make"]:
        needs_program(program)


@pytest.fixture(scope="session")
def built(coq_installed, tmp_path_factory):
    """A fresh build of proofs/. Each test process has its own, so none can disturb another."""
    folder = tmp_path_factory.mktemp("proofs")
    coq.copy_sources(folder)
    coq.make(folder)
    return folder
