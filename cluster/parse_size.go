package cluster

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reseat-go/reseat/internal/suggest"
)

// ParseSize reads the size of a VM in the cluster's resources, such as "cpu=4,mem=16GiB".
func (c *Cluster) ParseSize(text string) (size Size, err error) {
	given := map[string]bool{}
	for item := range strings.SplitSeq(text, ",") {
		name, value, paired := strings.Cut(item, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		var amount int64
		switch {
		case !paired:
			err = errors.New("write each amount as resource=amount, as in cpu=4,mem=16GiB")
		case !c.hasResource(name):
			err = c.noSuchResource(name)
		case given[name]:
			err = errors.New("the resource is given twice")
		case c.inBytes(name):
			amount, err = ParseBytes(value)
		default:
			if amount, err = strconv.ParseInt(value, 10, 64); err != nil || amount < 0 {
				err = errors.New("the amount must be a whole number")
			}
		}
		if err != nil {
			return Size{}, fmt.Errorf("%q: %w", strings.TrimSpace(item), err)
		}
		size.Set(name, amount)
		given[name] = true
	}
	return size, nil
}

func (c *Cluster) noSuchResource(name string) error {
	return fmt.Errorf("the cluster has no resource %q%s", name, suggest.Hint(name, slices.Values(c.resourceNames())))
}
