"""From what cameras hear to what operators are told: incidents, mutes, and the way through the store."""
