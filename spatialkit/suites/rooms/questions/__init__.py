"""The questions that follow exploring. Each is a function of a map, whether true, sampled or believed."""
