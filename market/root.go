package market

import (
	"cmp"
	"maps"
	"slices"

	"github.com/eventvol/eventvol/internal/fault"
)

// Root is an option class's symbol. It decides the settlement; the date never does.
type Root string

// Settlement says which index fixing settles a contract.
type Settlement uint8

// The two fixings.
const (
	AM Settlement = iota + 1 // the opening
	PM                       // the close
)

func (s Settlement) String() string {
	if s == AM {
		return "AM"
	}
	return "PM"
}

// Terms are a European root's contract terms.
type Terms struct {
	Underlying string     `json:"underlying"`
	Settlement Settlement `json:"settlement"`
}

// Roots holds terms that a caller declares, over the built-in ones. Declaring
// a root is the caller's word that it may be priced as European. Nil is valid.
type Roots map[Root]Terms

var builtInRoots = Roots{
	"SPX":  {"SPX", AM},
	"SPXW": {"SPX", PM},
	"XSP":  {"XSP", PM},
	"NDX":  {"NDX", AM},
	"NDXP": {"NDX", PM},
	"RUT":  {"RUT", AM},
	"RUTW": {"RUT", PM},
}

var americanRoots = map[Root]bool{"SPY": true, "QQQ": true, "IWM": true, "DIA": true, "OEX": true}

// Terms returns a root's terms, or why it cannot be priced as European.
func (r Roots) Terms(root Root) (Terms, error) {
	if terms, ok := r[root]; ok {
		return terms, nil
	}
	if terms, ok := builtInRoots[root]; ok {
		return terms, nil
	}
	const cure = "to price it as European, declare its underlying and settlement (options.roots, or --declare-root)"
	if americanRoots[root] {
		return Terms{}, fault.New(fault.Precondition, "AMERICAN_EXERCISE", "%s options have American exercise", root).Fix(cure)
	}
	return Terms{}, fault.New(fault.Precondition, "UNKNOWN_ROOT", "root %q is not a known European index option, and single stocks have American exercise", root).Fix(cure)
}

// Underlying returns the name of a root's underlying. An unknown root stands for itself.
func (r Roots) Underlying(root Root) string {
	return cmp.Or(r[root].Underlying, builtInRoots[root].Underlying, string(root))
}

// Settling returns the root of an underlying that has a settlement, the first by name if there are several.
func (r Roots) Settling(underlying string, settlement Settlement) (Root, bool) {
	for _, roots := range []Roots{r, builtInRoots} {
		for _, root := range slices.Sorted(maps.Keys(roots)) {
			if roots[root] == (Terms{underlying, settlement}) {
				return root, true
			}
		}
	}
	return "", false
}
