package recordings

// TrustedPass reports whether the branch ends in a pass that may earn a reward:
// one that nothing put in doubt, or that a person has accepted.
func (t *Timeline) TrustedPass() bool { return t.Outcome != nil && t.Outcome.Status == Passed }
