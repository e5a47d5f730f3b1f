package compress

import "strings"

// dropChatter drops what installers and build tools say as they go.
func dropChatter(p *page) {
	if p.intent == running {
		p.dropIfMany(isChatter)
	}
}

func isChatter(text string) bool {
	if text == "[INFO]" || hasAnyPrefix(text, "[INFO] ---", "[INFO] skip non existing ") {
		return true
	}
	text = strings.TrimPrefix(text, "[INFO] ")
	if hasAnyPrefix(text,
		"Compiling ", "Checking ", "Downloading ", "Downloaded ", "Fresh ", "Adding ", "Progress (",
		"Collecting ", "Using cached ", "Requirement already satisfied", "Obtaining ", "━",
		"Get:", "Hit:", "Unpacking ", "Setting up ", "Selecting previously ", "Preparing to unpack ",
		"Auto-merging ", "go: downloading ", "npm http ", "npm timing ", "remote: Counting", "remote: Compressing",
		"checking for ", "checking whether ", "-- Looking for ", "-- Performing Test ", "CC ", "CXX ") {
		return true
	}
	program, _, _ := strings.Cut(text, " ")
	switch program[strings.LastIndexByte(program, '/')+1:] {
	case "cc", "c++", "gcc", "g++", "clang", "clang++":
		return strings.Contains(text, " -c ")
	}
	return strings.HasPrefix(text, "[") && containsAny(text, "] Building ", "] Built target ", "] Compiling ") ||
		strings.HasPrefix(text, "make") && containsAny(text, ": Entering directory", ": Leaving directory", ": Nothing to be done")
}
