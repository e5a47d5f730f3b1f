package acp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"retake/harness"
	"retake/harness/agent"
	"retake/internal/context/commands"
	"retake/internal/view/words"
	"retake/recordings"
)

// A session keeps an editor up to date with one agent, whoever steers that.
type session struct {
	id      sdk.SessionId
	life    context.Context
	editor  *sdk.AgentSideConnection
	agent   *agent.Agent
	client  harness.Client
	updates *harness.Subscription

	turn     sync.Mutex // held by the prompt under way
	warnings []string   // for the first prompt

	mu       sync.Mutex
	changed  *sync.Cond
	status   harness.Status
	story    story
	withdraw context.CancelFunc // the open request for permission
	ended    bool
}

func newSession(life context.Context, editor *sdk.AgentSideConnection, a *agent.Agent, warnings []string) (*session, error) {
	updates, err := a.Subscribe(life)
	if err != nil {
		return nil, err
	}
	s := &session{
		id: sdk.SessionId(a.ID()), life: life, editor: editor, agent: a, client: a, updates: updates,
		warnings: slices.Concat(a.Warnings, warnings), status: updates.Status, withdraw: func() {},
	}
	s.changed = sync.NewCond(&s.mu)
	s.story = story{send: s.send, workspace: s.status.Workspace, timeline: updates.Recording.Timeline(s.status.Branch)}
	return s, nil
}

func (s *session) send(update sdk.SessionUpdate) {
	_ = s.editor.SessionUpdate(s.life, sdk.SessionNotification{SessionId: s.id, Update: update}) // if the editor has left, Serve ends
}

func (s *session) modes() *sdk.SessionModeState {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(s.status.Mode)}
	for _, mode := range harness.Modes {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: sdk.SessionModeId(mode), Name: string(mode), Description: new(mode.Help())})
	}
	return state
}

// replay tells the branch from its start.
func (s *session) replay() {
	s.mu.Lock()
	defer s.mu.Unlock()
	path := s.updates.Recording.Path(s.story.timeline.Tip)
	s.story.timeline = &recordings.Timeline{}
	for _, e := range path {
		s.story.tell(e)
	}
}

// follow passes on updates until the session ends.
func (s *session) follow() {
	s.offerCommands()
	for open := true; open; {
		open = s.updates.Wait()
		s.mu.Lock()
		s.ended = !open
		s.catchUp()
		s.mu.Unlock()
	}
}

func (s *session) offerCommands() {
	offered := []sdk.AvailableCommand{}
	for _, c := range commands.Find(s.agent.Setup.Workspace, s.agent.Setup.CommandFolders()) {
		command := sdk.AvailableCommand{Name: c.Name, Description: c.Description}
		if c.Hint != "" {
			command.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: c.Hint}}
		}
		offered = append(offered, command)
	}
	s.send(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: offered}})
}

// catchUp passes on the updates that wait. The caller holds the lock.
func (s *session) catchUp() {
	for _, u := range s.updates.Take() {
		switch {
		case u.Delta != nil:
			s.story.stream(*u.Delta)
		case u.Status != nil:
			s.takeStatus(*u.Status)
		case u.Event != nil:
			s.updates.Recording.Add(u.Event)
			if u.Event.On == s.story.timeline.Branch {
				s.story.tell(u.Event)
			}
		}
	}
	s.changed.Broadcast()
}

func (s *session) takeStatus(now harness.Status) {
	was := s.status
	s.status = now
	if now.Branch != was.Branch {
		s.story.jump(s.updates.Recording.Timeline(now.Branch))
	}
	if now.Mode != was.Mode {
		s.send(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(now.Mode)}})
	}
	if now.Tokens != was.Tokens || now.Cost != was.Cost {
		usage := &sdk.SessionUsageUpdate{Used: int64(now.Tokens), Size: int64(now.Window)}
		if now.Cost > 0 {
			usage.Cost = &sdk.Cost{Amount: now.Cost, Currency: "USD"}
		}
		s.send(sdk.SessionUpdate{UsageUpdate: usage})
	}
	if now.Question == nil || was.Question == nil || now.Question.ID != was.Question.ID {
		s.withdraw() // someone who has attached may have answered
		if now.Question != nil {
			s.ask(now.Question)
		}
	}
}

// prompt takes one turn, and interrupts it if ctx ends.
func (s *session) prompt(ctx context.Context, blocks []sdk.ContentBlock) (sdk.StopReason, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	message, err := messageOf(blocks, s.agent.Setup)
	if err != nil {
		return "", refusal(codeBadParams, err)
	}
	if ctx.Err() != nil {
		return sdk.StopReasonCancelled, nil
	}
	if err := s.begin(message); err != nil {
		return "", refusal(codeFailed, err)
	}
	interrupted := make(chan struct{})
	spare := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		_, _ = s.client.Do(s.life, harness.Interrupt{}) // which never fails
		s.mu.Lock()
		defer s.mu.Unlock()
		s.catchUp()
	})
	reason, err := s.await(ctx)
	if !spare() {
		<-interrupted // or it could hit the next turn
	}
	return reason, err
}

func (s *session) begin(message harness.Send) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catchUp()
	for _, warning := range s.warnings {
		s.story.remark(words.Phrase{Mark: "!", Text: warning})
	}
	_, err := s.client.Do(s.life, message)
	s.warnings, s.story.own = nil, err == nil && !isEmpty(message)
	s.catchUp()
	return err
}

// await returns how the turn ends. It waits through the pauses of a person who has attached.
func (s *session) await(ctx context.Context) (sdk.StopReason, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.ended && !s.over(ctx) {
		s.changed.Wait()
	}
	t := s.story.timeline
	switch {
	case s.ended, ctx.Err() != nil, t.Status() == recordings.Interrupted:
		return sdk.StopReasonCancelled, nil
	case s.status.Unsaved != "":
		return "", refusal(codeFailed, errors.New(s.status.Unsaved))
	case t.Status() == recordings.Errored:
		return "", refusal(codeFailed, errors.New(t.Outcome.Reason))
	case t.Status() == recordings.Limited && t.Last().Reply.Finish == recordings.FinishLength:
		return sdk.StopReasonMaxTokens, nil
	case t.Status() == recordings.Limited:
		return sdk.StopReasonMaxTurnRequests, nil
	case s.status.Person.Password:
		s.story.remark(words.Phrase{Mark: "?", Text: fmt.Sprintf("a command wants a password; type it after `retake attach %s` and ctrl+t", s.id)})
	case s.status.Activity == harness.Paused:
		s.story.remark(words.Phrase{Mark: "‖", Text: fmt.Sprintf("paused at step %d; a message goes on, and `retake attach %s` looks inside", t.Last().N, s.id)})
	}
	return sdk.StopReasonEndTurn, nil
}

func (s *session) over(ctx context.Context) bool {
	resting := s.status.Activity == harness.Idle || s.status.Activity == harness.Paused
	status := s.story.timeline.Status()
	finished := status != "" && status != recordings.Interrupted
	return resting && (finished || s.status.Attending == 0 || ctx.Err() != nil)
}
