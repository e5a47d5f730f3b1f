package compress

import "strings"

// thinListing keeps the first few matches in each file, or the first few files
// in each folder, so that a long listing still shows where its entries are.
func thinListing(p *page) {
	if p.intent != listing || p.cost() <= p.budget {
		return
	}
	places := make([]int, len(p.lines)) // of each line within its group
	sizes := map[string]int{}
	for i, l := range p.left() {
		group := groupOf(l.text)
		sizes[group]++
		places[i] = sizes[group]
	}
	if len(sizes) == 1 {
		return
	}
	costs := make([]int, len(p.lines)+2) // of all the lines in each place
	for i, l := range p.left() {
		costs[places[i]] += l.cost()
	}
	each, cost := 1, costs[1]+len(sizes)*markSize
	for ; each < len(p.lines) && cost+costs[each+1] <= p.budget*7/8; each++ {
		cost += costs[each+1]
	}
	for i, l := range p.left() {
		if places[i] > each {
			p.drop(l)
		}
	}
}

// groupOf returns the file of a match, or the folder of a path.
func groupOf(text string) string {
	file, _, found := strings.Cut(text, ":")
	if found && !strings.Contains(file, " ") && strings.ContainsAny(file, "./") {
		return file
	}
	if strings.Contains(text, " ") {
		return ""
	}
	return text[:strings.LastIndexByte(text, '/')+1]
}
