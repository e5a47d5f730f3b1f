package recordings

// An Owner holds a session's lock, and writes for guests as a [Log] does.
type Owner interface {
	Append(e Event) (*Event, error)
	Branch(from ID, by Author, reason Reason) (*Event, error)
	Close() error
}

// Guest opens a session that another process is writing. The log has its
// events written by the owner, and does not see what others write meanwhile.
func (s Store) Guest(id string, owner Owner) (*Log, error) {
	rec, err := s.Read(id)
	if err != nil {
		return nil, err
	}
	return &Log{rec: rec, owner: owner}, nil
}

// IsGuest reports whether the log came from [Store.Guest].
func (l *Log) IsGuest() bool { return l.owner != nil }

func (l *Log) adopt(written *Event, err error) (*Event, error) {
	if err == nil {
		l.rec.Add(written)
	}
	return written, err
}
