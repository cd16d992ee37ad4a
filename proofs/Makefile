# `make` checks every file named in _CoqProject. The gates on top of that are in tests/proofs/.
.PHONY: all clean

all: CoqMakefile
	$(MAKE) -f CoqMakefile

clean: CoqMakefile
	$(MAKE) -f CoqMakefile cleanall
	rm -f CoqMakefile CoqMakefile.conf

CoqMakefile: _CoqProject
	coq_makefile -f _CoqProject -o CoqMakefile
