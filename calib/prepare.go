package calib

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eventvol/eventvol/internal/fault"
	"github.com/eventvol/eventvol/market"
)

// minUsableQuotes is the least that can outline a smile.
const minUsableQuotes = 5

// Problem is a snapshot made ready for fitting. It is safe for concurrent use.
type Problem struct {
	// Sample is what a scored fit sees. Its forwards owe nothing to a held-out strike.
	*Sample
	Screening Screening
	Notes     []Note

	heldOut []Quote
	all     *Sample // with nothing held out
}

// Prepare resolves, screens and splits a snapshot. A bad quote is counted and set
// aside; only a snapshot that leaves nothing to fit is an error.
func Prepare(request Request) (*Problem, error) {
	if err := request.validate(); err != nil {
		return nil, err
	}
	target, calendar, err := request.resolveTarget()
	if err != nil {
		return nil, err
	}
	options := request.Options
	frame := Frame{Time: request.Snapshot.Time, Exchange: request.Exchange, Roots: options.Roots, Calendar: calendar, Target: target}
	chain, err := newChain(&frame, request.Snapshot.Quotes)
	if err != nil {
		return nil, err
	}
	whole, err := chain.problem(frame, options, chain.emptySplit())
	if err != nil || options.NoHoldOut {
		return whole, err
	}
	heldOut := options.HeldOut
	if len(heldOut) == 0 {
		heldOut = drawHeldOut(whole.Sample)
	}
	problem, err := chain.problem(frame, options, chain.givenSplit(&frame, heldOut))
	if err != nil {
		return nil, err
	}
	problem.all = whole.Sample
	return problem, nil
}

// problem finds forwards and selects quotes as if the withheld strikes had no prices,
// and then adds those strikes' quotes for scoring.
func (c *chain) problem(frame Frame, options Options, withheld split) (*Problem, error) {
	p := &Problem{Sample: &Sample{Frame: &frame, Options: options}, Screening: c.screening}
	p.all = p.Sample
	var (
		leftOut []string
		quoted  []int // the ladder of each of the frame's expiries
	)
	for i, expiry := range c.resolveForwards(&frame, &options, withheld) {
		if l := c.ladders[i]; expiry.Forward == 0 {
			p.Screening.SetAside[NoForward] += l.soundQuotes()
			leftOut = append(leftOut, fmt.Sprintf("%s %s", l.root, l.Date))
		} else {
			frame.Expiries, quoted = append(frame.Expiries, expiry), append(quoted, i)
		}
	}
	runs, heldOut := make([][]Quote, len(quoted)), make([][]Quote, len(quoted))
	p.Screening.inParallel(len(quoted), func(slice int, screening *Screening) {
		runs[slice], heldOut[slice] = c.ladders[quoted[slice]].selectQuotes(&frame, slice, withheld[quoted[slice]], screening)
	})
	p.heldOut = slices.Concat(heldOut...)
	if p.Quotes = slices.Concat(runs...); len(p.Quotes) < minUsableQuotes {
		return nil, tooFewQuotes(len(p.Quotes), &p.Screening)
	}
	frame.Spot = frame.impliedSpot()

	window := newWindow(&frame, options.rules())
	window.assignRoles(p.Quotes, &p.Screening)
	window.assignRoles(p.heldOut, &p.Screening)
	p.countRoles()
	p.noteStrikes()
	p.windowFault = window.check(&p.Screening, !options.NoHoldOut && len(p.heldOut) > 0)
	p.addNotes(leftOut)
	return p, nil
}

func (p *Problem) countRoles() {
	for i := range p.Quotes {
		switch p.Quotes[i].Role {
		case NonSpanning:
			p.Screening.NonSpanning++
		case Spanning:
			p.Screening.Training++
		case Outside:
		}
	}
	for i := range p.heldOut {
		if p.heldOut[i].Role != Outside {
			p.Screening.HeldOut++
		}
	}
	p.Screening.ChainHeldOut = len(p.heldOut)
}

func (p *Problem) noteStrikes() {
	for i := range p.Quotes {
		q := &p.Quotes[i]
		p.Expiries[q.Slice].ChainStrikes.extend(q.Strike)
		if q.Role != Outside {
			p.Expiries[q.Slice].WindowStrikes.extend(q.Strike)
		}
	}
}

func tooFewQuotes(usable int, screening *Screening) error {
	err := fault.New(fault.Precondition, "TOO_FEW_QUOTES", "too few quotes: at most %d of %d can be fitted, and %d are needed", usable, screening.Total, minUsableQuotes).
		In("snapshot.quotes").Fix("send two-sided calls and puts around the money")
	reason := screening.commonestFault()
	if count := screening.SetAside[reason]; count > 0 {
		err.Cause += fmt.Sprintf(" (%d dropped: %s)", count, reason.Text())
	}
	switch reason {
	case NoForward:
		return err.Fix("a forward needs both calls and puts near the money: send both, or give the forwards")
	case Settled:
		return err.Fix("check the snapshot's time")
	default:
		return err
	}
}

func (p *Problem) addNotes(withoutForward []string) {
	note := func(reason, format string, args ...any) {
		p.Notes = append(p.Notes, Note{reason, fmt.Sprintf(format, args...)})
	}
	if len(withoutForward) > 0 {
		note("EXPIRY_LEFT_OUT", "Left out, because their calls and puts give no forward: %s.", strings.Join(withoutForward, ", "))
	}
	if count := p.Screening.SetAside[Settled]; count > 0 {
		note("EXPIRY_SETTLED", "%d quotes of expiries that had already settled were left out.", count)
	}
	if count := p.Screening.SetAside[UnknownRoot] + p.Screening.SetAside[OtherUnderlying]; count > 0 {
		note("OTHER_ROOTS", "%d quotes that are not European options on %s were left out.", count, p.Underlying)
	}
	if last := p.Expiries[len(p.Expiries)-1].Date; !p.Calendar.Covers(last) || !p.Calendar.Covers(market.DateOf(p.Time)) {
		note("CALENDAR_RAN_OUT", "The event calendar has run out: it covers %s, and these expiries run from %s to %s. "+
			"Events that it lacks stay in the surface.", p.Calendar.Coverage(), p.Expiries[0].Date, last)
	}
}
