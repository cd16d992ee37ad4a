"""What a right tree is. The learners run this, the audit asks it, and the engine agrees with it.

Start at `growth.py`. Everything here is exact and pure.
"""
