package settings

import (
	"maps"
	"net"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgerrcode"

	"github.com/pgsearch/pgsearch/internal/db/auth"
	"github.com/pgsearch/pgsearch/internal/db/names"
	"github.com/pgsearch/pgsearch/internal/pgerr"
	"github.com/pgsearch/pgsearch/internal/sql/command"
	"github.com/pgsearch/pgsearch/internal/sql/pgfunc"
)

const (
	// maxCustomSettings and maxSettingBytes bound the settings that a client invents.
	maxCustomSettings = 100
	maxSettingBytes   = 8 << 10
)

// Holder holds a connection's present Profile, which a query's threads and other connections read.
// Storing earlier ones rolls back.
type Holder struct {
	atomic.Pointer[Profile]
	// Login is the role that logged in.
	Login auth.Actor
	// Random is seeded by setseed and SET seed. No rollback undoes that.
	Random pgfunc.RandomSource
}

// Server is what some settings show of the server.
type Server struct {
	ReadOnly, OffersTLS bool
	MaxConnections      int
	Address             net.Addr
}

// Start sets the first values, from the server's and the client's choices. Each assignment has one value.
func (s *Holder) Start(server Server, startup []command.Assignment) error {
	fixed := map[string]string{
		"session_authorization": s.Login.Role, "is_superuser": onOrOff(s.Login.IsSuperuser()),
		"max_connections": strconv.Itoa(server.MaxConnections), "ssl": onOrOff(server.OffersTLS),
	}
	if tcp, ok := server.Address.(*net.TCPAddr); ok {
		fixed["port"] = strconv.Itoa(tcp.Port)
	}
	if server.ReadOnly {
		fixed["default_transaction_read_only"] = "on"
	}
	s.Store(Profile{startup: fixed}.derive())
	for _, assignment := range startup {
		if err := s.SetText(strings.ToLower(assignment.Name), assignment.Values[0], false); err != nil {
			return err
		}
	}
	maps.Copy(fixed, s.Load().session)
	s.Discard()
	return nil
}

// Discard returns to the settings of the start.
func (s *Holder) Discard() { s.Store(s.Load().Initial()) }

// EndTransaction drops what was set for it alone.
func (s *Holder) EndTransaction() {
	if c := s.Load(); c.local != nil {
		s.Store(Profile{startup: c.startup, session: c.session, Style: c.Style}.derive())
	}
}

// Actor returns the role whose privileges apply now.
func (s *Holder) Actor() auth.Actor { return s.Login.Choose(s.Load().Get("role")) }

// Set is SET, and with local SET LOCAL.
func (s *Holder) Set(assignments []command.Assignment, local bool) error {
	for _, assignment := range assignments {
		key, values := assignment.Name, assignment.Values
		switch {
		case values == nil:
			values = []string{s.Load().Initial().Get(key)}
		case key == "search_path":
			values = names.Quote(values)
		}
		if err := s.SetText(key, strings.Join(values, ", "), local); err != nil {
			return err
		}
	}
	return nil
}

// SetText is Set for one value, already joined.
func (s *Holder) SetText(key, value string, local bool) error {
	current := s.Load()
	definition, known := definitions[key]
	switch {
	case len(key)+len(value) > maxSettingBytes:
		return pgerr.New(pgerrcode.ProgramLimitExceeded, "a setting may hold %d bytes", maxSettingBytes)
	case !known && (!strings.Contains(key, ".") || strings.HasPrefix(key, "pgsearch.")):
		return errUnknownSetting(key)
	case !known && len(current.session)+len(current.local) >= maxCustomSettings:
		return pgerr.New(pgerrcode.ProgramLimitExceeded, "a connection may change %d settings", maxCustomSettings)
	case known && definition.check == nil:
		return pgerr.New(pgerrcode.CantChangeRuntimeParam, "parameter %q cannot be changed", definition.name)
	case known:
		checked, err := definition.check(s, value)
		if err != nil {
			return definition.invalid(value, err)
		}
		value = checked
	}
	if key == "session_authorization" { // pools end a SET ROLE this way, as RESET ALL does not
		current = current.with("role", auth.NoRole, local)
	}
	s.Store(current.with(key, value, local || definition.follows != ""))
	return nil
}

func errUnknownSetting(name string) error {
	return pgerr.New(pgerrcode.UndefinedObject, "unrecognized configuration parameter %q", name)
}

// ResetAll is RESET ALL.
func (s *Holder) ResetAll() error {
	current := s.Load()
	reset := current.Initial()
	for _, kept := range []string{"role", "transaction_isolation", "transaction_read_only"} {
		_, local := current.local[kept]
		if value := current.Get(kept); value != reset.Get(kept) {
			reset = reset.with(kept, value, local)
		}
	}
	s.Store(reset)
	return nil
}
