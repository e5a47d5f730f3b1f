package experiment

import "retake/internal/workspace/realpath"

// MovePaths rewrites a command, or any text, for a workspace that has moved.
func MovePaths(text, from, to string) string { return realpath.Replace(text, spellings(from), to) }
