"""The audit's screen. It shares no arithmetic with the learner's, so one slip cannot pass both."""
