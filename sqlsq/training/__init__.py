"""From a source's rows to what a learner searches: target, profile, sample and codes."""
