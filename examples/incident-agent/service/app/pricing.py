def unit_price_cents(total_cents, quantity):
    return total_cents // quantity
