"""The ideal observer: it samples scenes that fit what an agent saw, and gives the answer that scores best."""
