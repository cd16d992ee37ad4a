"""The development passes every gate, and every gate catches a planted violation."""

import shutil

import pytest

from tests.proofs import coq, gates

SOUND = "Theorem sound : 1 + 1 = 2. Proof. reflexivity. Qed.\n"


def test_no_proof_is_unfinished():
    assert coq.sources(coq.PROOFS)
    assert gates.unfinished(coq.PROOFS) == []


def test_no_file_is_left_out_of_the_build(built):
    assert gates.left_out(built) == []


def test_the_only_axioms_are_those_of_the_classical_reals(built):
    assert gates.assumptions(built) == gates.CLASSICAL_REALS


@pytest.fixture
def plant(tmp_path, coq_installed):
    """Build, with the real Makefile, a development of a sound file and a planted one."""

    def build(text, name="Planted.v", listed=True):
        shutil.copyfile(coq.PROOFS / "Makefile", tmp_path / "Makefile")
        (tmp_path / "Sound.v").write_text(SOUND)
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / "_CoqProject").write_text(f"-Q . Dtprob\nSound.v\n{name if listed else ''}\n")
        coq.make(tmp_path)
        return tmp_path

    return build


def test_a_sound_development_passes_every_gate(plant):
    folder = plant(SOUND)
    assert gates.unfinished(folder) == gates.left_out(folder) == []
    assert gates.foreign_assumptions(folder) == []


def test_a_wrong_proof_fails_the_build(plant):
    with pytest.raises(coq.Rejected, match="Planted.v"):
        plant(SOUND.replace("2", "3"))


@pytest.mark.parametrize("ending", ["Admitted.", "admit.", "give_up.", "Abort."])
def test_a_planted_unfinished_proof_is_caught(tmp_path, ending):
    (tmp_path / "Planted.v").write_text(f"Theorem wrong : False.\nProof. {ending}\n")
    assert gates.unfinished(tmp_path) == ["Planted.v:2"]


@pytest.mark.parametrize("name", ["Planted.v", "more/Planted.v"])
def test_a_planted_file_left_out_of_the_build_is_caught(plant, name):
    assert gates.left_out(plant(SOUND, name, listed=False)) == [name]


def test_planted_assumptions_are_caught(plant):
    folder = plant("""
        Require Coq.Logic.ProofIrrelevance.
        Axiom unused : False.
        Local Axiom local : False.
        Module Inner. Parameter nested : False. End Inner.
        Lemma admitted : False. Admitted.
        Lemma borrowed (P : Prop) (p q : P) : p = q.
        Proof. apply ProofIrrelevance.proof_irrelevance. Qed.
        Unset Guard Checking.
        Fixpoint endless (n : nat) : False := endless n.
    """)
    assert gates.foreign_assumptions(folder) == [
        "Planted.Inner.nested",
        "Planted.admitted",
        "Planted.endless",
        "Planted.local",
        "Planted.unused",
        "ProofIrrelevance.proof_irrelevance",
    ]
