package libvirt

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	virt "github.com/digitalocean/go-libvirt"
	"github.com/digitalocean/go-libvirt/socket/dialers"
)

// connectTimeout is how long a host has to accept a connection.
const connectTimeout = 15 * time.Second

// connection is open to one daemon. Each read and each action has its own, so
// none goes stale while a host reboots.
type connection struct {
	*virt.Libvirt
	hangUp func()
}

// close says goodbye first, or the daemon would log an error.
func (c *connection) close() {
	defer time.AfterFunc(time.Second, c.hangUp).Stop()
	_ = c.ConnectClose() // the connection may be lost already
	c.hangUp()
}

// connect returns a connection that closes when ctx ends, since go-libvirt has no
// other way to give a call up.
func (a address) connect(ctx context.Context) (*connection, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	tooSlow := time.AfterFunc(connectTimeout, func() { cancel(fmt.Errorf("no answer in %v", connectTimeout)) })
	defer tooSlow.Stop()

	opened := make(chan error, 1)
	var client *virt.Libvirt
	go func() {
		conn, err := a.dial()
		if err == nil {
			context.AfterFunc(ctx, func() { _ = conn.Close() }) // nothing is left to send
			client = virt.NewWithDialer(dialers.NewAlreadyConnected(conn))
			err = explain(conn, client.ConnectToURI(a.driver))
		}
		opened <- err
	}()
	select {
	case err := <-opened:
		if err != nil {
			cancel(nil)
			return nil, err
		}
		return &connection{client, func() { cancel(nil) }}, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// explain puts what ssh said in the place of a bare loss of the connection.
func explain(conn net.Conn, err error) error {
	if tunnel, ok := conn.(*sshTunnel); ok && err != nil && !isAnswer(err) {
		if said := tunnel.lastWords(); said != "" {
			return errors.New(said)
		}
	}
	return err
}

// isAnswer reports whether an error is the daemon's own, and not the connection's.
func isAnswer(err error) bool { return errors.As(err, new(virt.Error)) }

// hasCode reports whether an error is the daemon's, with one of the codes.
func hasCode(err error, codes ...virt.ErrorNumber) bool {
	answer, ok := errors.AsType[virt.Error](err)
	return ok && slices.Contains(codes, virt.ErrorNumber(answer.Code))
}

// isDenial reports whether the daemon found the user's rights too narrow.
func isDenial(err error) bool {
	return hasCode(err, virt.ErrAccessDenied, virt.ErrOperationDenied, virt.ErrAuthFailed, virt.ErrAuthUnavailable)
}

// parameters is libvirt's list of named values.
type parameters []virt.TypedParam

// number returns a parameter of any type of integer, and whether there is one.
func (ps parameters) number(name string) (int64, bool) {
	for _, p := range ps {
		if p.Field != name {
			continue
		}
		switch value := p.Value.I.(type) {
		case int32:
			return int64(value), true
		case uint32:
			return int64(value), true
		case int64:
			return value, true
		case uint64:
			return int64(value), true
		}
	}
	return 0, false
}

func (ps parameters) with(name, value string) parameters {
	return append(ps, virt.TypedParam{Field: name, Value: *virt.NewTypedParamValueString(value)})
}
