package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/reseat-go/reseat/internal/english"
	"github.com/reseat-go/reseat/internal/files"
	"github.com/reseat-go/reseat/internal/printable"
	"github.com/reseat-go/reseat/json"
	"github.com/reseat-go/reseat/stack"
)

// The values that completion knows how to offer.
const (
	fileValue     = "FILE"
	imageValue    = "IMAGE"
	flavorValue   = "FLAVOR"
	rackValue     = "RACK"
	machineValue  = "MACHINE"
	instanceValue = "INSTANCE"
)

func newGrammar() grammar {
	file, rack, machine := parameter{value: fileValue}, parameter{value: rackValue}, parameter{value: machineValue}
	dryRun := parameter{option: "--dry-run", optional: true}
	return grammar{
		{
			path: []string{"config", "--hardware"}, parameters: []parameter{file}, changes: true, run: configHardware,
			summary: "Load the racks and machines, in place of those there are.", example: "hardware.txt",
		}, {
			path: []string{"config", "--images"}, parameters: []parameter{file}, changes: true, run: configImages,
			summary: "Load the images, in place of those there are.", example: "images.txt",
		}, {
			path: []string{"config", "--flavors"}, parameters: []parameter{file}, changes: true, run: configFlavors,
			summary: "Load the flavors, in place of those there are.", example: "flavors.txt",
		},
		{path: []string{"show", "hardware"}, run: show(hardwareTables), summary: "List the racks and machines, as configured."},
		{path: []string{"show", "images"}, run: show(imageTable), summary: "List the images."},
		{path: []string{"show", "flavors"}, run: show(flavorTable), summary: "List the flavors."},
		{path: []string{"show", "all"}, run: show(allTables), summary: "List the hardware, the images and the flavors."},
		{
			path: []string{"server", "create"}, changes: true, run: createServer,
			parameters: []parameter{
				{option: "--image", value: imageValue}, {option: "--flavor", value: flavorValue},
				{option: "--make-room", optional: true}, {value: "NAME"},
			},
			summary: "Start an instance. If it fits nowhere, --make-room migrates as few others as it takes.",
			example: "--image debian --flavor small web1",
		}, {
			path: []string{"server", "delete"}, parameters: []parameter{{value: instanceValue}}, changes: true, run: deleteServer,
			summary: "Destroy an instance.", example: "web1",
		},
		{path: []string{"server", "list"}, run: show(serverTable), summary: "List the instances, with their images and flavors."},
		{path: []string{"admin", "show", "hardware"}, run: show(freeTable), summary: "List what each machine has free."},
		{path: []string{"admin", "show", "instances"}, run: show(placementTable), summary: "List the instances, with their machines and racks."},
		{
			path: []string{"admin", "show", "imagecaches"}, parameters: []parameter{{value: rackValue, optional: true}}, run: showCaches,
			summary: "List what each rack caches, from the least recently used to the most.", example: "east",
		}, {
			path: []string{"admin", "can_host"}, parameters: []parameter{machine, {value: flavorValue}}, run: canHost,
			summary: "Say whether a machine has room for an instance of a flavor.", example: "e1 small",
		}, {
			path: []string{"admin", "add"}, changes: true, run: addMachine,
			parameters: []parameter{
				{option: "--mem", value: "N"}, {option: "--disk", value: "N"}, {option: "--vcpus", value: "N"},
				{option: "--ip", value: "IP"}, {option: "--rack", value: rackValue}, {value: "NAME"},
			},
			summary: "Add a machine to a rack.", example: "--mem 32 --disk 8 --vcpus 16 --ip 10.0.1.9 --rack east e9",
		}, {
			path: []string{"admin", "remove"}, parameters: []parameter{dryRun, machine}, changes: true, run: removeMachine,
			summary: "Migrate the instances of a machine, and take it out of the pool.", example: "--dry-run e1",
		}, {
			path: []string{"admin", "evacuate"}, parameters: []parameter{dryRun, rack}, changes: true, run: evacuateRack,
			summary: "Migrate the instances of a rack, and take its machines out of the pool.", example: "--dry-run east",
		}, {
			path: []string{"admin", "export"}, run: export,
			parameters: []parameter{
				{option: "--evacuate", value: rackValue, optional: true}, {option: "--remove", value: machineValue, optional: true}, file,
			},
			summary: "Write the cloud, and an evacuation or a removal to plan, for \"reseat solve\".", example: "--evacuate east east.json",
		},
		{path: []string{"quit"}, run: quit, summary: "End the shell or the script."},
		{path: []string{"exit"}, run: quit, summary: "The same as quit."},
	}
}

func readFile[T any](path string, read func(name string, r io.Reader) (T, error)) (T, error) {
	f, err := os.Open(path)
	if err != nil {
		var none T
		return none, err
	}
	content, err := read(path, f)
	return content, errors.Join(err, f.Close())
}

// configure reads a file and hands what it lists to the cloud.
func configure[T any](path string, read func(string, io.Reader) (T, error), set func(T) error) (T, error) {
	content, err := readFile(path, read)
	if err == nil {
		err = set(content)
	}
	if err != nil {
		err = fmt.Errorf("%w; nothing was loaded", err)
	}
	return content, err
}

func configHardware(_ context.Context, s *session, a arguments, out io.Writer) error {
	h, err := configure(a[fileValue], stack.ReadHardware, s.cloud.SetHardware)
	fmt.Fprintf(out, "loaded %s and %s\n", english.Count(len(h.Racks), "rack"), english.Count(len(h.Machines), "machine"))
	return err
}

func configImages(_ context.Context, s *session, a arguments, out io.Writer) error {
	images, err := configure(a[fileValue], stack.ReadImages, s.cloud.SetImages)
	fmt.Fprintln(out, "loaded", english.Count(len(images), "image"))
	return err
}

func configFlavors(_ context.Context, s *session, a arguments, out io.Writer) error {
	flavors, err := configure(a[fileValue], stack.ReadFlavors, s.cloud.SetFlavors)
	fmt.Fprintln(out, "loaded", english.Count(len(flavors), "flavor"))
	return err
}

func createServer(ctx context.Context, s *session, a arguments, out io.Writer) error {
	request := stack.Request{Name: a["NAME"], Image: a["--image"], Flavor: a["--flavor"]}
	instance, err := s.cloud.Create(request)
	if errors.Is(err, stack.ErrNotEnough) && a.has("--make-room") {
		err = s.carryOut(ctx, a, out, func(ctx context.Context) (*stack.Change, error) { return s.cloud.PlanRoom(ctx, request) })
		instance, _ = s.cloud.Instance(request.Name)
	}
	fmt.Fprintf(out, "created %s on %s in rack %s\n", instance.Name, instance.Machine, instance.Rack)
	return err
}

func deleteServer(_ context.Context, s *session, a arguments, out io.Writer) error {
	fmt.Fprintln(out, "deleted", a[instanceValue])
	return s.cloud.Delete(a[instanceValue])
}

func canHost(_ context.Context, s *session, a arguments, out io.Writer) error {
	lack, err := s.cloud.Lacks(a[machineValue], a[flavorValue])
	if lack == 0 {
		fmt.Fprintln(out, "yes")
	} else {
		fmt.Fprintln(out, "no: short of", lack)
	}
	return err
}

func addMachine(_ context.Context, s *session, a arguments, out io.Writer) error {
	size, sizeErr := stack.ParseResources(a["--mem"], a["--disk"], a["--vcpus"])
	ip, ipErr := stack.ParseIP(a["--ip"])
	if err := cmp.Or(sizeErr, ipErr); err != nil {
		return err
	}
	fmt.Fprintf(out, "added %s to rack %s\n", a["NAME"], a["--rack"])
	return s.cloud.AddMachine(stack.Machine{Name: a["NAME"], Rack: a["--rack"], IP: ip, Resources: size})
}

func removeMachine(ctx context.Context, s *session, a arguments, out io.Writer) error {
	return s.drain(ctx, a, out, stack.Drain{Machine: a[machineValue]})
}

func evacuateRack(ctx context.Context, s *session, a arguments, out io.Writer) error {
	return s.drain(ctx, a, out, stack.Drain{Rack: a[rackValue]})
}

func (s *session) drain(ctx context.Context, a arguments, out io.Writer, d stack.Drain) error {
	return s.carryOut(ctx, a, out, func(ctx context.Context) (*stack.Change, error) { return s.cloud.PlanDrain(ctx, d) })
}

// carryOut plans a change, prints it and, unless this is a dry run, applies it.
func (s *session) carryOut(ctx context.Context, a arguments, out io.Writer, plan func(context.Context) (*stack.Change, error)) error {
	limited, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	change, err := plan(limited)
	switch {
	case ctx.Err() != nil:
		return errInterrupted
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("no plan was found in %s, though one may exist: try a longer --timeout; nothing changed", s.timeout)
	case err != nil:
		return fmt.Errorf("%w; nothing changed", err)
	}
	fmt.Fprint(out, change)
	if a.has("--dry-run") {
		fmt.Fprintln(out, "dry run: nothing changed")
		return nil
	}
	fmt.Fprintln(out, "plan applied")
	return s.cloud.Apply(change)
}

func export(ctx context.Context, s *session, a arguments, out io.Writer) error {
	path := a[fileValue]
	if s.owns(path) {
		return fmt.Errorf("%s is the state file, the log or the script: export to another file", path)
	}
	limited, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	instance, err := s.cloud.Export(limited, stack.Drain{Rack: a["--evacuate"], Machine: a["--remove"]})
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "exported to", printable.Line(path))
	return files.Write(path, func(w io.Writer) error { return json.WriteInstance(w, instance) })
}

func quit(_ context.Context, s *session, _ arguments, _ io.Writer) error {
	s.done = true
	return nil
}
