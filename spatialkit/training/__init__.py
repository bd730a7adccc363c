"""Using the suites to train: rollouts, rewards, exported data and Gymnasium environments."""
