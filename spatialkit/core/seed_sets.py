"""Named ranges of seeds that cannot overlap each other, or the low seeds that evaluations use."""

# Each begins where the suites' cycles of 55 and 36 seeds do, so that its first seeds are balanced too.
TRAIN_SEEDS = range(1_980_000, 1_980_000_000)
# Above 2**31, and so beyond any seed that an unseeded Gymnasium reset draws.
TEST_SEEDS = range(19_800_000_000, 19_801_000_000)
SEED_SETS = {"train": TRAIN_SEEDS, "test": TEST_SEEDS}
