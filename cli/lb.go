package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/reseat-go/reseat/balancer"
	"github.com/reseat-go/reseat/balancer/provider"
	"github.com/reseat-go/reseat/internal/printable"
)

func (a *app) lbCommand() *cobra.Command {
	var flags balancerFlags
	window := balancer.DefaultWindow
	cmd := &cobra.Command{
		Use:   "lb --format haproxy|nginx --output FILE [REQUESTS]",
		Short: "Keep a load balancer's configuration in step with a stream of requests",
		Long: `lb reads requests, one JSON object a line, from a file or standard input:

  {"kind": "add", "value": {"protocol": "http", "domain": "shop.test", "port": 80}}
  {"kind": "add", "value": {"protocol": "http", "domain": "shop.test", "port": 80, "host_ip": "10.0.0.7"}}

A value with host_ip is a back end, and one without is a front end. After each
window of changes, and when the input ends, the configuration is checked by the
server, written and reloaded. An update counts once the running server is seen
to use it. lb starts from what the output holds already.

A bad request is reported and skipped, and makes the exit code 1.`,
		Example: `  reseat lb --format haproxy --output lb.cfg < requests.jsonl
  watcher | reseat lb --format nginx --output /etc/nginx/nginx.conf --reload 'nginx -s reload'`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			source := standardStream
			if len(args) == 1 {
				source = args[0]
			}
			a.outliveTerminal(cmd)
			return flags.with(cmd, func(lb *balancer.LoadBalancer) error {
				return consumeRequests(cmd, lb, source)
			}, balancer.Window(window))
		},
	}
	flags.register(cmd.Flags(), "")
	cmd.Flags().DurationVar(&window, "window", window, "how long to gather changes, counted from the first")
	return cmd
}

// consumeRequests takes Ctrl-C for the end of the input.
func consumeRequests(cmd *cobra.Command, lb *balancer.LoadBalancer, path string) error {
	ctx := cmd.Context()
	rejected, err := decodeFile(cmd.InOrStdin(), path, func(r io.Reader) (rejected int, err error) {
		err = lb.Consume(ctx, r, func(bad *balancer.LineError) {
			rejected++
			fmt.Fprintf(cmd.ErrOrStderr(), "reseat: %s: %s\n", printable.Text(inputName(path)), printable.Text(bad.Error()))
		})
		return rejected, err
	})
	switch {
	case err != nil && ctx.Err() == nil:
		return err
	case rejected > 0:
		return fmt.Errorf("bad requests skipped: %d", rejected)
	}
	return nil
}

// noConfirm is the value of --confirm that turns confirmation off.
const noConfirm = "none"

// balancerFlags say which load balancer a command drives.
type balancerFlags struct {
	prefix                       string
	format, output, bind, reload string
	confirm                      string
	confirmTimeout               time.Duration
}

func (f *balancerFlags) register(flags *pflag.FlagSet, prefix string) {
	f.prefix = prefix
	flags.StringVar(&f.format, prefix+"format", "", "the load balancer: `haproxy|nginx`")
	flags.StringVar(&f.output, prefix+"output", "", "its configuration `FILE`, which reseat owns")
	flags.StringVar(&f.bind, prefix+"bind", "", "the IP `ADDRESS` that front ends listen on (default every IPv4 address)")
	flags.StringVar(&f.reload, prefix+"reload", "", "the shell `COMMAND` that makes the server read the file again")
	flags.StringVar(&f.confirm, prefix+"confirm", "",
		"for a server elsewhere, the shell `COMMAND` that fetches $RESEAT_PROBE there; or "+noConfirm+", to trust the reload")
	flags.DurationVar(&f.confirmTimeout, prefix+"confirm-timeout", 0,
		fmt.Sprintf("fail an update that the server does not use within `DURATION` (default %v)", provider.DefaultConfirmTimeout))
}

func (f *balancerFlags) given() bool { return *f != balancerFlags{prefix: f.prefix} }

func (f *balancerFlags) config() (provider.Config, error) {
	config := provider.Config{Format: provider.Format(strings.ToLower(f.format)), Path: f.output}
	if f.format == "" || f.output == "" {
		return config, fmt.Errorf("--%[1]sformat and --%[1]soutput are both needed", f.prefix)
	}
	switch {
	case f.confirmTimeout < 0:
		return config, fmt.Errorf("--%sconfirm-timeout cannot be negative", f.prefix)
	case f.reload != "":
		config.Reload, config.ConfirmTimeout = provider.Shell(f.reload), f.confirmTimeout
	case f.confirm != "" || f.confirmTimeout != 0:
		return config, fmt.Errorf("--%[1]sconfirm and --%[1]sconfirm-timeout need --%[1]sreload", f.prefix)
	}
	if f.confirm == noConfirm {
		config.SkipConfirm = true
	} else if f.confirm != "" {
		config.Confirm = provider.ShellConfirm(f.confirm)
	}
	if f.bind != "" {
		var err error
		if config.Bind, err = netip.ParseAddr(strings.Trim(f.bind, "[]")); err != nil {
			return config, fmt.Errorf("--%sbind %q is not an IPv4 or IPv6 address, such as 127.0.0.1", f.prefix, f.bind)
		}
	}
	return config, nil
}

// with calls use with the load balancer, and then flushes it, even after Ctrl-C.
func (f *balancerFlags) with(cmd *cobra.Command, use func(*balancer.LoadBalancer) error, options ...balancer.Option) (err error) {
	config, err := f.config()
	if err != nil {
		return usageError(cmd, err)
	}
	shareOutputs(cmd)
	ctx := context.WithoutCancel(cmd.Context())
	file, err := provider.Open(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()

	stdout, stderr := cmd.OutOrStdout(), cmd.ErrOrStderr()
	report := balancer.OnUpdate(func(u balancer.Update) {
		switch {
		case errors.As(u.Err, new(*balancer.PortError)):
			fmt.Fprintln(stderr, "reseat: what needs this port is held back:", printable.Text(u.Err.Error()))
		case u.Err != nil:
			fmt.Fprintln(stderr, "reseat: the update failed, and the old configuration stays:", f.describeFailure(u.Err))
		default:
			fmt.Fprint(stdout, f.describeUpdate(u))
		}
	})
	lb, err := balancer.Start(ctx, file, append(options, report)...)
	if err != nil {
		return err
	}
	err = use(lb)
	if lb.Close(ctx) != nil { // the cause has been reported
		err = errors.Join(err, fmt.Errorf("giving up: %s lacks the last changes", f.output))
	}
	return err
}

func (f *balancerFlags) describeFailure(err error) string {
	text := printable.Text(err.Error())
	if errors.Is(err, provider.ErrUnconfirmed) {
		text += fmt.Sprintf("\nThe server's log says why if it rejected the file. "+
			"A slow server needs --%[1]sconfirm-timeout, and one on another host or in a container --%[1]sconfirm.", f.prefix)
	}
	return text
}

func (f *balancerFlags) describeUpdate(u balancer.Update) string {
	var text strings.Builder
	for _, e := range u.Added {
		fmt.Fprintln(&text, "+", e)
	}
	for _, e := range u.Removed {
		fmt.Fprintln(&text, "-", e)
	}
	reload := "no reload"
	if u.Reloaded && f.confirm == noConfirm {
		reload = "reload not confirmed"
	} else if u.Reloaded {
		reload = "reloaded"
	}
	fmt.Fprintf(&text, "%s: %d added, %d removed, %s\n", printable.Text(f.output), len(u.Added), len(u.Removed), reload)
	return text.String()
}

// shareOutputs makes a command's outputs safe for several goroutines. Files are
// so already, and a child process inherits them as they are.
func shareOutputs(cmd *cobra.Command) {
	mu := new(sync.Mutex)
	share := func(w io.Writer) io.Writer {
		if _, isFile := w.(*os.File); isFile {
			return w
		}
		if _, shared := w.(sharedWriter); shared {
			return w
		}
		return sharedWriter{mu, w}
	}
	cmd.SetOut(share(cmd.OutOrStdout()))
	cmd.SetErr(share(cmd.ErrOrStderr()))
}

type sharedWriter struct {
	mu *sync.Mutex
	w  io.Writer
}

func (s sharedWriter) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.w.Write(p)
}
