package paint

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// struck is the level of emphasis that stands for ~~text~~.
const struck = 0

// tildes parses struck text. A single tilde is a home folder, or "about".
type tildes struct{}

func (tildes) Trigger() []byte         { return []byte{'~'} }
func (tildes) IsDelimiter(b byte) bool { return b == '~' }
func (tildes) OnMatch(int) ast.Node    { return ast.NewEmphasis(struck) }

func (tildes) CanOpenCloser(opener, closer *parser.Delimiter) bool { return opener.Char == closer.Char }

func (t tildes) Parse(_ ast.Node, block text.Reader, context parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	line, segment := block.PeekLine()
	run := parser.ScanDelimiter(line, before, 2, t)
	if run == nil || run.OriginalLength != 2 || before == '~' {
		return nil
	}
	run.Segment = segment.WithStop(segment.Start + 2)
	block.Advance(2)
	context.PushDelimiter(run)
	return run
}
