"""Scenes, solids and motion in MuJoCo."""
