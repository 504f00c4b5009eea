package provider

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reseat-go/reseat/balancer"
)

// nginx is the dialect of nginx 1.19.5 and later. Its file is a whole main
// configuration, since http and stream blocks can stand nowhere else.
type nginx struct {
	streamModule string // the file to load for TCP, or "" if none is needed
}

// nginxBuiltWith reads the output of nginx -V.
func nginxBuiltWith(build string) nginx {
	options := make(map[string]string)
	for word := range strings.FieldsSeq(build) {
		name, value, _ := strings.Cut(word, "=")
		options[name] = value
	}
	if options["--with-stream"] != "dynamic" {
		return nginx{}
	}
	prefix := cmp.Or(options["--prefix"], "/usr/local/nginx")
	modules := cmp.Or(options["--modules-path"], path.Join(prefix, "modules"))
	return nginx{streamModule: path.Join(modules, "ngx_stream_module.so")}
}

// Even a test creates the pid file and the temporary directory, so both are
// turned to the scratch directory, away from any nginx that is running.
func (nginx) checkArguments(file string) []string {
	return []string{"-t", "-q", "-e", "stderr", "-p", filepath.Dir(file), "-c", file, "-g", "pid check.pid;"}
}

const nginxMain = `
worker_processes auto;

events {
    worker_connections 1024;
}
`

// Bodies are streamed, whatever their size. Nothing goes to the temporary
// directory, but nginx creates it: left alone it would take over the system's.
const nginxHTTP = `
http {
    access_log off;
    server_names_hash_bucket_size 512;
    server_names_hash_max_size %d;
    client_header_timeout ` + headerTimeout + `;
    client_max_body_size 0;
    client_body_temp_path reseat-temp;
    proxy_temp_path reseat-temp;
    fastcgi_temp_path reseat-temp;
    scgi_temp_path reseat-temp;
    uwsgi_temp_path reseat-temp;
    proxy_request_buffering off;
    proxy_max_temp_file_size 0;
    proxy_connect_timeout 5s;
    proxy_http_version 1.1;
    proxy_set_header Host $http_host;
    proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
    proxy_set_header Upgrade $http_upgrade;
    proxy_set_header Connection $reseat_connection;

    map $http_upgrade $reseat_connection {
        default upgrade;
        "" close;
    }
`

const nginxProbe = `
    server {
        listen %s;
        location = %s {
            return 200;
        }
        location / {
            return 404;
        }
    }
`

const nginxUnknownHost = `
    server {
        listen %s default_server;
        return 503;
    }
`

const nginxHTTPServer = `
    server {
        listen %s;
        server_name %s;
        location / {
            proxy_pass http://%s;
        }
    }
`

const nginxStream = `
stream {
    proxy_connect_timeout 5s;
    proxy_timeout 1h;
`

const nginxStreamServer = `
    server {
        listen %s;
        proxy_pass %s;
    }
`

func (n nginx) render(w *bytes.Buffer, listeners []listener, probe probe) {
	speaking := func(p balancer.Protocol) []listener {
		return slices.DeleteFunc(slices.Clone(listeners), func(l listener) bool { return l.protocol != p })
	}
	http, tcp := speaking(balancer.HTTP), speaking(balancer.TCP)
	if len(tcp) > 0 && n.streamModule != "" {
		fmt.Fprintf(w, "\nload_module %q;\n", n.streamModule)
	}
	w.WriteString(nginxMain)
	if len(http) > 0 || probe.exists() {
		renderNginxHTTP(w, http, probe)
	}
	if len(tcp) > 0 {
		renderNginxStream(w, tcp)
	}
}

func renderNginxHTTP(w *bytes.Buffer, listeners []listener, probe probe) {
	hashSize := 512
	for _, l := range listeners {
		hashSize = max(hashSize, 4*len(l.pools))
	}
	fmt.Fprintf(w, nginxHTTP, hashSize)
	if probe.exists() {
		fmt.Fprintf(w, nginxProbe, probe.address, probe.path)
	}
	for _, l := range listeners {
		fmt.Fprintf(w, nginxUnknownHost, l.address)
		for _, p := range l.pools {
			renderUpstream(w, l, p)
			fmt.Fprintf(w, nginxHTTPServer, l.address, p.domain, l.poolName(p.domain))
		}
	}
	w.WriteString("}\n")
}

func renderNginxStream(w *bytes.Buffer, listeners []listener) {
	w.WriteString(nginxStream)
	for _, l := range listeners {
		renderUpstream(w, l, l.pools[0])
		fmt.Fprintf(w, nginxStreamServer, l.address, l.poolName(l.pools[0].domain))
	}
	w.WriteString("}\n")
}

func renderUpstream(w *bytes.Buffer, l listener, p pool) {
	fmt.Fprintf(w, "\n    upstream %s {\n", l.poolName(p.domain))
	for _, server := range p.servers {
		fmt.Fprintf(w, "        server %s;\n", server)
	}
	w.WriteString("    }\n")
}
