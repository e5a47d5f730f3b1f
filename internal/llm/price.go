package llm

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"

	"retake/internal/llm/catalogue"
	"retake/recordings"
)

// ErrNoPrice says that a cost limit cannot be kept.
var ErrNoPrice = errors.New("--max-cost cannot be kept")

func (p *Endpoint) preset() *preset { return cmp.Or(findPreset(p.Provider), &preset{}) }

// seller returns the endpoint's part of the catalogue.
func (p *Endpoint) seller() catalogue.Provider {
	switch {
	case p.preset().local:
		return catalogue.Provider{}
	case p.Provider != "":
		return catalogue.Named(p.Provider)
	case p.onThisMachine():
		return catalogue.Provider{}
	}
	return catalogue.At(p.BaseURL)
}

// Describe returns what the catalogue knows of a model at this endpoint. A
// gateway is taken to sell a maker's model at the maker's price.
func (p *Endpoint) Describe(model string) (_ catalogue.Model, known bool) {
	m, known := p.seller().Find(model)
	if known || p.preset().local {
		return m, known
	}
	return catalogue.Resold(model)
}

// price returns nil if only the server can tell.
func (p *Endpoint) price(model string) *catalogue.Price {
	if p.Price != nil && model == p.PriceFor {
		return p.Price
	}
	m, _ := p.Describe(model)
	price := cmp.Or(m.Price, p.Price)
	if price == nil && p.Capped && p.preset().local {
		return &catalogue.Price{}
	}
	return price
}

// Price returns what a model costs here, or nil if only the server can tell.
func (c *Client) Price(model string) *catalogue.Price { return c.endpoint.price(model) }

// CheckPrice returns an [ErrNoPrice] if it is certain that a cost limit cannot
// be kept with this model. Of an unknown server, only a reply can tell.
func (p *Endpoint) CheckPrice(model string) error {
	if p.Capped && p.Provider != "" && !p.preset().reportsCost && p.price(model) == nil {
		return noPrice(model)
	}
	return nil
}

func noPrice(model string) error {
	return fmt.Errorf("%w: the price of %s is unknown, and the server reports no cost. Add [price] to your settings or, for a local server, name its --provider",
		ErrNoPrice, model)
}

// Charge prices a reply that the server has not.
func (p *Endpoint) Charge(usage *recordings.Usage, model string) {
	if usage.Cost != nil {
		return
	}
	if price := p.price(model); price != nil {
		usage.Cost = new(price.Cost(*usage))
	}
}

// Unknown returns a notice if a hosted model is not in the catalogue, or "".
func (p *Endpoint) Unknown(model string) string {
	_, known := p.Describe(model)
	if known || p.preset().local || p.Provider == "" && p.onThisMachine() {
		return ""
	}
	return model + " is not in the catalogue, so only the server, --context-window and [price] can give its window and cost; see: retake models"
}

func (p *Endpoint) onThisMachine() bool {
	u, err := url.Parse(p.BaseURL)
	return err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}
