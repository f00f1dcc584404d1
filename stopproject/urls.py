from django.contrib import admin
from django.urls import include, path

from agents.web.admin_site import adapt_admin

adapt_admin(admin.site)

urlpatterns = [
    path("api/", include("agents.api.urls")),
    path("v1/", include("agents.api.v1.views")),
    path("admin/", admin.site.urls),
    path("", include("agents.web.urls")),
]
