"""The ground floor: dtypes, promotion, devices, arrays and the random stream. Internal."""
