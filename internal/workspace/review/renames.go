package review

import (
	"path"
	"slices"

	"retake/internal/workspace/checkpoint"
)

// mostPairs bounds the files that are tried against each other for likeness.
const mostPairs = 2500

// joinRenames makes one file of a deleted one and the new one that is most like
// it. It looks for the same content first, then among those of the same name, then among all.
func joinRenames(files []*File) []*File {
	files = joinBy(files, func(_ string, e checkpoint.Entry) string { return e.Hash })
	files = joinBy(files, func(name string, _ checkpoint.Entry) string { return path.Base(name) })
	return joinBy(files, func(string, checkpoint.Entry) string { return "" })
}

func joinBy(files []*File, key func(name string, e checkpoint.Entry) string) []*File {
	added, deleted := map[string][]*File{}, map[string][]*File{}
	for _, f := range files {
		if f.Old.Kind == 0 {
			k := key(f.Path, f.New)
			added[k] = append(added[k], f)
		} else if f.New.Kind == 0 && f.Old.Size > 0 {
			k := key(f.Path, f.Old)
			deleted[k] = append(deleted[k], f)
		}
	}
	joined := map[*File]bool{}
	for k, group := range deleted {
		heirs := added[k]
		if len(group)*len(heirs) > mostPairs {
			continue
		}
		for _, old := range group {
			if i := heirOf(old, heirs); i >= 0 {
				heirs[i].inherit(old)
				heirs, joined[old] = slices.Delete(heirs, i, i+1), true
			}
		}
	}
	return slices.DeleteFunc(files, func(f *File) bool { return joined[f] })
}

// heirOf returns the index of the file that is most like an old one, or -1 if none is like it.
func heirOf(old *File, added []*File) int {
	heir, best := -1, alike
	for i, f := range added {
		if f.New.Hash == old.Old.Hash {
			return i
		}
		if share := likeness(old.OldLines, f.NewLines); share > best {
			heir, best = i, share
		}
	}
	return heir
}

func (f *File) inherit(old *File) {
	f.Was, f.Old, f.OldLines, f.From = old.Path, old.Old, old.OldLines, old.From
	earlier := slices.DeleteFunc(old.versions, func(v version) bool { return v.Kind == 0 || v.move >= f.versions[0].move })
	f.versions = append(earlier, f.versions...)
}
