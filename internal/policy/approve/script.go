package approve

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"retake/internal/workspace/realpath"
)

// A judge walks one call. Each method returns nil if its part may run, and
// otherwise the reason to ask.
type judge struct {
	root      string
	rules     []Rule
	redefined func(string) bool
	// here holds the directories that the shell may be in if all has gone well
	// so far, and anywhere those it may be in otherwise. "" is an unknown one.
	here, anywhere []string
	// unruled, if set, hears of each command that needs a rule, and the walk goes on.
	unruled func([]word)
}

func newJudge(rules []Rule, c Context) *judge {
	root, _ := realpath.Resolve(c.Root)
	dir := c.Dir
	if dir == "" {
		dir = c.Root
	}
	j := &judge{root: root, rules: rules, redefined: c.Redefined, here: []string{dir}, anywhere: []string{dir}}
	if j.redefined == nil {
		j.redefined = func(string) bool { return false }
	}
	return j
}

func (j *judge) script(script string) error {
	// Parsers differ over control characters, and a person cannot see them.
	if strings.ContainsFunc(script, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' }) {
		return errors.New("it holds control characters")
	}
	file, ok := parse(script)
	if !ok {
		return errors.New("it could not be parsed")
	}
	return j.list(file.Stmts)
}

func (j *judge) list(statements []*syntax.Stmt) error {
	for _, s := range statements {
		if err := j.statement(s); err != nil {
			return err
		}
		j.here = j.anywhere
	}
	return nil
}

func (j *judge) statement(s *syntax.Stmt) error {
	if s.Background && j.rules == nil && j.unruled == nil {
		return errors.New("it starts a background job")
	}
	for _, redirect := range s.Redirs {
		if err := j.redirect(redirect); err != nil {
			return err
		}
	}
	err := j.command(s.Cmd)
	if s.Negated {
		j.here = j.anywhere
	}
	return err
}

func (j *judge) command(command syntax.Command) error {
	switch c := command.(type) {
	case nil:
		return nil
	case *syntax.CallExpr:
		return j.simple(c)
	case *syntax.BinaryCmd:
		if c.Op != syntax.AndStmt {
			return j.list([]*syntax.Stmt{c.X, c.Y})
		} else if err := j.statement(c.X); err != nil {
			return err
		}
		return j.statement(c.Y)
	case *syntax.Block:
		return j.list(c.Stmts)
	case *syntax.Subshell:
		return j.list(c.Stmts)
	case *syntax.TimeClause:
		if c.Stmt == nil {
			return nil
		}
		return j.statement(c.Stmt)
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			if err := j.list(slices.Concat(c.Cond, c.Then)); err != nil {
				return err
			}
		}
		return nil
	case *syntax.FuncDecl, *syntax.DeclClause, *syntax.LetClause:
		return errors.New("it changes the shell's variables or functions")
	}
	return errors.New("it has a loop or a test that cannot be judged before it runs")
}

func (j *judge) simple(call *syntax.CallExpr) error {
	if err := j.expansions(call); err != nil {
		return err
	}
	words, assignments := wordsOf(call)
	return j.words(words, assignments, true)
}

// words judges a command, or if it is a wrapper such as timeout, the one within.
func (j *judge) words(words []word, assignments int, mayOnlyRead bool) error {
	if len(words) == assignments {
		return errors.New("it sets a variable")
	}
	name := words[assignments]
	if name.unknown || name.glob {
		return errors.New("the name of its command is computed")
	} else if j.redefined(name.text) {
		return fmt.Errorf("%s has been redefined in this shell", name.text)
	}
	args := words[assignments+1:]
	err := j.readOnly(words[:assignments], name.text, args)
	if err == nil && mayOnlyRead {
		return nil
	}
	if movesShell(name.text) {
		j.lose()
	}
	if slices.ContainsFunc(j.rules, func(r Rule) bool { return r.allowsCommand(words) }) {
		return nil
	}
	if w, ok := wrapperNamed(name.text); ok {
		if inner, more := w.unwrap(args); inner != nil {
			return j.words(slices.Concat(words[:assignments], inner), assignments+more, mayOnlyRead && !w.writes)
		}
	}
	if j.unruled != nil {
		j.unruled(words)
		return nil
	}
	return cmp.Or(err, errors.New("its output may be written to a file"))
}

// expansions judges what runs while a node's words are being expanded.
func (j *judge) expansions(node syntax.Node) (err error) {
	syntax.Walk(node, func(node syntax.Node) bool {
		if err != nil {
			return false
		}
		switch n := node.(type) {
		case *syntax.CmdSubst:
			err = j.list(n.Stmts)
			if err == nil && (n.Backquotes || n.TempFile || n.ReplyVar) {
				err = errors.New("it has a substitution that cannot be judged")
			}
			return false
		case *syntax.ProcSubst:
			err = j.list(n.Stmts)
			return false
		case *syntax.ParamExp:
			// Subscripts, offsets, defaults and ${x@P} can all assign or run something.
			if n.Excl || n.Index != nil || n.Slice != nil || n.Repl != nil || n.Exp != nil {
				err = errors.New("it has an expansion that cannot be judged")
			}
		case *syntax.ArithmExp, *syntax.ExtGlob, *syntax.ArrayExpr:
			err = errors.New("it has an expansion that cannot be judged")
		case *syntax.Assign:
			if n.Index != nil {
				err = errors.New("it sets a variable")
			}
		}
		return err == nil
	})
	return err
}

func (j *judge) redirect(r *syntax.Redirect) error {
	if err := j.expansions(r); err != nil {
		return err
	}
	target := wordOf(r.Word)
	switch {
	case r.N != nil && !isDigits(r.N.Value):
		return errors.New("it sets a variable")
	case r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc:
		if r.Hdoc != nil && hasVariable(r.Hdoc) {
			return errors.New("it reads a variable")
		}
		return nil
	case target.unknown || target.glob:
		return errors.New("it redirects to or from a name that is computed")
	case r.Op == syntax.WordHdoc || target.text == "/dev/null":
		return nil
	case (r.Op == syntax.DplOut || r.Op == syntax.DplIn) && slices.Contains([]string{"0", "1", "2", "-"}, target.text):
		return nil
	case r.Op == syntax.RdrIn:
		return j.read(literal(target.text))
	}
	return j.write(literal(target.text))
}

// hasVariable reports whether a node reads a variable, which may hold a secret.
func hasVariable(node syntax.Node) (found bool) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CmdSubst:
			return false // judged as a command
		case *syntax.ParamExp:
			found = found || n.Param == nil || n.Param.Value != "?"
		}
		return !found
	})
	return found
}

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
